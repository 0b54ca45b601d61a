"""Tools for a bot's author: starter bots, checks, reviews, and reruns of stored games."""
