"""Running other people's code."""
