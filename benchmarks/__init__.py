"""Measure arena. Every target is a ratio within one run. docs/performance.md has the figures."""
