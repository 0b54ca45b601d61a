"""Games in, numbers out."""
