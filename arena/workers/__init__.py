"""Play games from one queue of jobs, in worker processes on this machine or on a cluster."""
