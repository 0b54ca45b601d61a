"""What is handed in: its files, its language, and what is wrong with it."""
