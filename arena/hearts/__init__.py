"""Implement the game of Hearts, with no I/O, no clock and only the standard library."""
