"""The game itself: no I/O, no clock, the standard library only."""
