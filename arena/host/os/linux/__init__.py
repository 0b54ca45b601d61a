"""Code that only Linux can run: /proc, control groups, Landlock and CPU affinity."""
