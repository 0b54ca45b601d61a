"""From a config to stored games."""
