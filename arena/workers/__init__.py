"""Where games are played: one queue of jobs, for this machine or a cluster."""
