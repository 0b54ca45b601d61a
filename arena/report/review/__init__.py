"""What a coach found in one bot's games: habits, tests to paste, and their cost."""
