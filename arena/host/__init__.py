"""Runs untrusted programs on this machine: installs, builds, sandboxes and limits them."""
