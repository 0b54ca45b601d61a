"""Entries' Python packages, fetched outside the sandbox and run only inside it."""
