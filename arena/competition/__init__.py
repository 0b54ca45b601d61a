"""A competition's folder: making it, and handing in to it."""
