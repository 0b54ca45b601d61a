"""Define the review result of one decision, and generate a test of that position."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from arena.hearts.record import PASSING
from arena.hearts.rules import Rules
from arena.report import formatting
from arena.report.review import habits
from arena.report.review.habits import Habit
from arena.report.training_data import Decision
from arena.sdk import PassView, PlayView
from arena.store.game_pack import GamePack


@dataclass(frozen=True)
class Finding:
    """A decision with the coach's verdict on it. A pass is written as in `KH AH QS`."""

    decision: Decision
    played: str
    better: str
    """The coach's choice, which equals `played` if it saw nothing better."""
    cost: float = 0
    """The score lost. It is estimated on samples not used to pick `better`, so may be negative."""
    first_estimate: float = 0
    """The cost estimated on the samples used to pick `better`. It is biased upwards."""
    good: tuple[str, ...] = ()
    """The cards that a test of this position accepts."""

    @property
    def move(self) -> int:
        view = self.decision["view"]
        return 4 * len(view["tricks"]) + len(view["trick"]) if self.decision["trick"] else PASSING

    def habit(self, rules: Rules) -> Habit | None:
        view = self.decision["view"]
        if self.better == self.played:
            return None
        if self.decision["kind"] == "pass":
            return habits.classify_pass(
                PassView(view), self.played.split(), self.better.split(), rules
            )
        return habits.classify_card(PlayView(view), self.played, self.better, rules)


def as_test(finding: Finding, source: GamePack) -> str:
    """Return the source of a test function for the test file that `arena new` writes."""
    decision, changed_rules = finding.decision, formatting.changed_rules(source.rules)
    arguments = [f"{key}={json.dumps(value)}" for key, value in _position(decision["view"]).items()]
    arguments += [f"rules={changed_rules!a}"] if changed_rules else []
    setting = {"options": source.options.get(source.owner), "rules": changed_rules}
    bot = ", ".join(["BOT", *(f"{key}={value!a}" for key, value in setting.items() if value)])
    if trick := decision["trick"]:
        name, builder = f"trick_{trick}", "position"
        check = f"ready({bot}).play(view) in {_as_set(finding.good)}"
    else:
        name, builder = "pass", "passing"
        check = f"set(ready({bot}).pass_cards(view)) != {_as_set(finding.played.split())}"
    lines = [
        f"def test_game_{decision['game']}_deal_{decision['deal']}_{name}() -> None:",
        f"    # It chose {finding.played}, and {finding.better} is better by {finding.cost:.2f}.",
        f"    view = {builder}(",
        *(f"        {argument}," for argument in arguments),
        "    )",
        f"    assert {check}",
    ]
    return "\n".join(lines) + "\n"


def _position(view: dict[str, Any]) -> dict[str, Any]:
    cards = {key: " ".join(view.get(key, ())) for key in ("hand", "trick", "passed", "received")}
    tricks = [" ".join(trick["cards"]) for trick in view.get("tricks", ())]
    present = {key: value for key, value in {**cards, "tricks": tricks}.items() if value}
    return present | {key: view[key] for key in ("seat", "deal", "totals")}


def _as_set(cards: Sequence[str]) -> str:
    return "{" + ", ".join(map(json.dumps, cards)) + "}"
