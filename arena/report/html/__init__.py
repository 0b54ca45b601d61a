"""Render the HTML pages of runs, reviews and single games."""
