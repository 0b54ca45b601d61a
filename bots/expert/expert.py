"""Infers the hidden cards from the pass and the play, and simulates choices in sampled deals."""

import math
from typing import cast

import net
import numpy as np
import plans
import race
import search
import worlds
from net import Array
from plans import Plan

from arena import sim
from arena.sdk import DECK, Coach, PassView, PlayView, Position, run
from arena.sim.expert_network import BOLD

OPTIONS = {
    # The most playouts per card, in half as many sampled deals ("worlds"). A pass gets more.
    "playouts": 1400,
    # The share of the evidence from the pass and the play to ignore. 1 infers only from voids.
    "doubt": 0.3,
    # The weight of winning the game, relative to that of finishing one place higher.
    "greed": 0.3,
    # The bias towards the policy's favourite when the playouts are close. 0 disables it.
    "trust": 1.0,
}
_RANGES = {"playouts": (1, 100_000), "doubt": (0.01, 1), "greed": (0, 1), "trust": (0, 100)}
_PRIOR_WEIGHT = 0.3
_FACES = str.maketrans({"T": "10", "C": "♣", "D": "♦", "H": "♥", "S": "♠"})


class Expert(Coach):
    def setup(self) -> None:
        for name, value in self.options.items():
            if name not in OPTIONS:
                raise SystemExit(f"bad option {name}: I take {', '.join(OPTIONS)}")
            low, high = _RANGES[name]
            if not isinstance(value, int | float) or not low <= value <= high:
                raise SystemExit(f"bad option {name}: give a number from {low} to {high}")
        self.options = OPTIONS | self.options
        self.playouts = int(self.options["playouts"])
        self.weights, self.seed = net.load(), 0
        self.warm_up()

    def warm_up(self) -> None:
        """Make a small decision of each kind, so that no move waits for compiled code to load."""
        hands, playouts, self.playouts = [DECK[seat::4] for seat in range(4)], self.playouts, 1
        start = PassView({"seat": 0, "deal": 1, "direction": "left", "totals": [0] * 4})
        position = Position(start, hands, self.rules)
        Expert.pass_cards(self, position.view())
        while position.passing:
            position.pass_cards(position.legal[-3:])
        Expert.play(self, cast(PlayView, position.view()))
        self.playouts, self.note, self.values = playouts, "", None

    def game_start(self, seat: int) -> None:
        self.seed = self.rng.getrandbits(32)

    def pass_cards(self, view: PassView) -> list[str]:
        hidden = sim.sampler(view, self.rules)
        choices = plans.for_pass(view, hidden.state, self.rules, self.weights)
        return self.decide(view, hidden, choices, 3 * self.playouts, None).split()

    def play(self, view: PlayView) -> str:
        hidden, effort = sim.sampler(view, self.rules), self.playouts
        choices = plans.for_card(view, hidden.state, self.rules, self.weights)
        if len(choices[0].choices) == len(view.legal):
            # All legal cards are equivalent, so run only enough playouts for the note.
            effort = min(effort, 60)
        # Sample fewer worlds late in a deal: fewer exist, and each takes longer to weight.
        return self.decide(view, hidden, choices, effort, effort * min(len(view.hand), 6) / 12)

    def decide(
        self,
        view: PassView,
        hidden: sim.Sampler,
        choices: list[Plan],
        effort: int,
        pool: float | None,
    ) -> str:
        """Choose a plan by playouts. Their worlds are drawn by weight from a `pool`, if given."""
        now, memo, doubt = hidden.state, search.new_memo(), float(self.options["doubt"])
        goal = search.Goal.of(view, now.move, self.rules, self.options["greed"])
        rows = np.array([(sim.mask(plan.choices[0]), plan.style) for plan in choices], np.int64)

        def play_round(alive: Array, number: int, draws: int) -> tuple[Array, Array]:
            # Seed each decision apart, so that none depends on the earlier ones.
            seed = self.seed << 28 | view.deal << 12 | now.move % 64 << 4 | number
            size = math.ceil(pool * race.SHARES[number]) if pool else draws
            drawn = worlds.draw(worlds.sample(hidden, self.weights, size, doubt, seed), draws)
            values = search.play_plans(now, rows[alive], drawn, goal, self.weights, memo)
            return values, drawn.weights

        held = [np.flatnonzero([each in plan.choices for plan in choices]) for each in view.weigh]
        # Penalise a plan one unit per halving of its policy probability, and four if it is bold.
        halvings = np.frexp([plan.probability for plan in choices])[1].clip(-10) - 4 * rows[:, 1]
        priors = self.options["trust"] * _PRIOR_WEIGHT * halvings
        playouts = search.count_playouts(effort, now.move, self.rules)
        results: dict[str, tuple[float, bool]] = {}
        for number, value in race.run(playouts, priors, held, play_round):
            # Clamp the estimate to the range of real game scores.
            result = min(max(value, -3), 3), now.move < 0 and choices[number].style == BOLD
            for choice in choices[number].choices:
                results.setdefault(choice, result)
        self.values = {choice: round(value, 4) for choice, (value, _) in results.items()}
        made, *others = [(choice, *result) for choice, result in results.items()]
        others.sort(key=lambda other: -other[1])
        self.note = format_note([made, *others[: 5 if now.move < 0 else None]])
        return made[0]


def format_note(choices: list[tuple[str, float, bool]]) -> str:
    """Format the choices and their values as the note that the replay shows.

    Each choice is (cards, value, whether it tries for a moon). The first is the one that was made.
    """
    values = [round(value, 2) + 0.0 for _, value, _ in choices]
    parts = [
        f"{cards.translate(_FACES)} {value:+.2f}{' moon' * bold}"
        for (cards, _, bold), value in zip(choices, values, strict=True)
    ]
    parts[0] += " (by its policy)" * (values[0] < max(values))
    return f"Expected game score (-3 to +3): {', '.join(parts)}"


if __name__ == "__main__":
    run(Expert)
