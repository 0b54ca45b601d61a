"""Define the result of a check, and convert it to JSON for `check --json` and the site."""

from dataclasses import dataclass, field
from typing import Any, Self

from arena.host.player import Evidence


@dataclass(frozen=True)
class Failure:
    step: str
    problem: str
    fix: str = ""
    evidence: Evidence | None = None
    cause: str = ""
    """The root cause of the problem, if it is known. `fix` then names it too."""
    machine_fault: bool = False
    """True if something is missing on this machine, such as a compiler or its package index."""

    def as_data(self) -> dict[str, str]:
        evidence = self.evidence or Evidence("", "", "")
        return {"step": self.step, "problem": self.problem, "fix": self.fix} | evidence._asdict()

    @classmethod
    def from_data(cls, data: dict[str, str]) -> Self:
        evidence = Evidence(*(data[field] for field in Evidence._fields))
        return cls(data["step"], data["problem"], data["fix"], evidence if any(evidence) else None)


@dataclass
class CheckResult:
    name: str
    hash: str = ""
    passed: list[tuple[str, str]] = field(default_factory=list)
    """The name and summary of each step that passed."""
    warnings: list[str] = field(default_factory=list)
    failure: Failure | None = None
    longest_ms: float | None = None
    remarks: tuple[str, ...] = ()
    """Notes on how arena interpreted the entry."""
    packages: tuple[str, ...] = ()
    pace_s: float = 0.0
    """The time to start, plus the mean thinking time of a game."""

    @property
    def other_warnings(self) -> list[str]:
        """The warnings that the failure does not already give as its cause."""
        explained = self.failure.problem + self.failure.fix if self.failure else ""
        return [warning for warning in self.warnings if warning not in explained]

    def as_data(self) -> dict[str, Any]:
        """Return the result as JSON data. docs/entrants.md lists the fields."""
        return {
            "name": self.name,
            "hash": self.hash,
            "ok": self.failure is None,
            "steps": [{"step": step, "found": text} for step, text in self.passed],
            "failure": self.failure and self.failure.as_data(),
            "warnings": self.warnings,
            "remarks": self.remarks,
            "packages": self.packages,
            "longest_move_ms": self.longest_ms,
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(
            data["name"],
            data["hash"],
            [(each["step"], each["found"]) for each in data["steps"]],
            data["warnings"],
            data["failure"] and Failure.from_data(data["failure"]),
            data["longest_move_ms"],
            tuple(data["remarks"]),
            tuple(data["packages"]),
        )
