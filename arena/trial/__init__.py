"""Bots outside a tournament: checked, submitted, asked again, or played against."""
