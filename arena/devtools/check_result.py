"""What a check found, and the same as data: for `check --json`, and on the site."""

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
    """What lies behind the problem, where that can be told. The fix then says so too."""
    machine_fault: bool = False
    """True if this machine lacks something, such as a compiler or its package index."""

    def as_data(self) -> dict[str, str]:
        evidence = self.evidence or Evidence("", "", "")
        return {"step": self.step, "problem": self.problem, "fix": self.fix} | evidence._asdict()

    @classmethod
    def from_data(cls, data: dict[str, str]) -> Self:
        evidence = Evidence(*(data[field] for field in Evidence._fields))
        return cls(data["step"], data["problem"], data["fix"], evidence if any(evidence) else None)


@dataclass
class Checkup:
    name: str
    hash: str = ""
    passed: list[tuple[str, str]] = field(default_factory=list)
    """Steps, each with what it found."""
    warnings: list[str] = field(default_factory=list)
    failure: Failure | None = None
    longest_ms: float | None = None
    remarks: tuple[str, ...] = ()
    """How the entry was understood."""
    packages: tuple[str, ...] = ()
    pace_s: float = 0.0
    """For starting, and for thinking in one game."""

    @property
    def other_warnings(self) -> list[str]:
        """Less those that have been given as the cause of its failure."""
        told = self.failure.problem + self.failure.fix if self.failure else ""
        return [warning for warning in self.warnings if warning not in told]

    def as_data(self) -> dict[str, Any]:
        """docs/entrants.md lists the fields."""
        return {
            "name": self.name,
            "hash": self.hash,
            "ok": self.failure is None,
            "steps": [{"step": step, "found": found} for step, found in self.passed],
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
