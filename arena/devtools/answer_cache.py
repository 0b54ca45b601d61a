"""Cache a coach's answers as they arrive, so that no review asks the same question twice."""

import hashlib
import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from arena.common import disk, fingerprint
from arena.common.errors import NO_SPACE, InputError
from arena.common.limits import MB, Limits
from arena.hearts.rules import Rules
from arena.store.plan import BotVersion

FOLDER = "answers"
_MAX_LINE_BYTES = MB


class AnswerCache:
    """A cache of one coach's answers, as lines of JSON in a file in the review's folder.

    The file name is a hash of the coach's code, packages, options, rules and limits. Each line is
    keyed by a hash of the question. A line truncated by a kill or a full disk is skipped.
    """

    def __init__(self, folder: Path, coach: BotVersion, rules: Rules, limits: Limits) -> None:
        packages = coach.packages, coach.wheel_digests
        program = coach.hash, coach.run, coach.build, *packages, coach.options
        # Hash these packages too, since a Python coach imports them.
        sdk = fingerprint.hash_source("sdk", "hearts")
        self._folder = folder
        self._path = folder / FOLDER / f"{_digest([program, sdk, rules, limits])}.jsonl"
        self._lock = threading.Lock()
        self._answers: dict[str, dict[str, float]] = {}
        with suppress(FileNotFoundError, NotADirectoryError), self._path.open("rb") as file:
            while line := file.readline(_MAX_LINE_BYTES):
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    key, values = msgspec.json.decode(line, type=tuple[str, dict[str, float]])
                    self._answers[key] = values

    def get(self, question: Any) -> dict[str, float]:
        """Return the values stored for this question before the review began, or an empty dict."""
        return self._answers.get(_digest(question), {})

    def add(self, question: Any, values: dict[str, float]) -> None:
        # Start with a newline, to end any partial line left by an earlier review.
        line = b"\n" + msgspec.json.encode([_digest(question), values])
        try:
            with self._lock, disk.writing(self._path):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("ab") as file:
                    file.write(line)
        except OSError as error:
            if error.errno in NO_SPACE:
                raise
            raise InputError(
                f"arena can't write in {self._folder}: {error.strerror}. Choose another folder "
                "with --out."
            ) from None


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
