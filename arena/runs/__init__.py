"""Plan, play, resume, update and verify a run."""
