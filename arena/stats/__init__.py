"""Compute standings, intervals and verdicts from stored games."""
