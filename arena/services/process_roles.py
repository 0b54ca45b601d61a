"""Name the kinds of background process, and the places where they report their errors."""

import enum

WARNINGS_KEY = "warnings"
"""The database's key for the warnings of the ladder's last update."""
BLOCKED_EXIT_CODE = 75
"""The exit code of a check that could not run because of a machine or config error."""


class Role(enum.Enum):
    """A kind of process. Its `key` is the stored name of its lock file and of its last error."""

    LADDER = "steward", "ladder service", "The games have stopped"
    RENDERER = "scribe", "renderer", "The ladder's page is not being updated"
    CHECK = "check", "upload check", "An upload could not be checked"

    def __init__(self, key: str, title: str, error_heading: str) -> None:
        self.key, self.title, self.error_heading = key, title, error_heading
