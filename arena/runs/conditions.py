"""Compare the settings that can't change in a run."""

from arena.config.settings import Config

changed = Config.describe_changes
