"""Small utilities that every other folder may use."""
