"""Holds the code that Linux and macOS share."""
