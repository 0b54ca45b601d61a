"""Report what a coach found in one bot's games: its habits, their cost, and tests to paste."""
