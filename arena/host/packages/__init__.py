"""Install entries' Python packages, which are fetched outside the sandbox and run only in it."""
