"""Starter bots and competition folders."""
