"""Code that Linux and macOS share."""
