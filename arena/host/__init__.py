"""Run untrusted programs on this machine: install, build, sandbox and limit them."""
