"""Manage a competition's folder: its entries, its people and their uploads."""
