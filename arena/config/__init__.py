"""Reads and validates what users write: the config, bot.yaml, options and API arguments."""
