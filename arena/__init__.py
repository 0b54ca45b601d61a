"""A tournament runner for Hearts bots.

Bots import this package on their way to `arena.sdk`, so it imports nothing itself.
"""

__version__ = "0.3.0"
