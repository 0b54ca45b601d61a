"""Chooses the card or the pass that costs it least when `expert`'s policy plays on."""

from typing import Any

from arena import sim
from arena.sdk import Bot, PassView, run


class Search(Bot):
    def play(self, view: PassView) -> Any:
        seed = self.rng.getrandbits(32)
        points = sim.evaluate(view, self.rules, playouts=1000, policy=sim.expert_policy, seed=seed)
        return min(points, key=points.__getitem__)

    pass_cards = play


if __name__ == "__main__":
    run(Search)
