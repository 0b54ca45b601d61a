"""`heuristic` with one flaw, for the benchmark of verdicts. It needs heuristic_bot.py beside it.

The option `flaw` names the flaw, and `rate` is how often it shows.
"""

import zlib

from heuristic_bot import OPTIONS, Heuristic

from arena.sdk import PassView, PlayView, rank, run


class Flawed(Heuristic):
    def setup(self) -> None:
        self.flaw, self.rate = self.options["flaw"], self.options.get("rate", 1)
        self.options = OPTIONS

    def game_start(self, seat: int) -> None:
        self.bad_game: bool = self.rng.random() < self.rate

    def pass_cards(self, view: PassView) -> list[str]:
        if self.flaw == "forfeit" and self.bad_game:
            raise SystemExit(1)
        if self.flaw == "direction" and view.direction == "across":
            return sorted(view.hand, key=rank)[-3:]
        return super().pass_cards(view)

    def play(self, view: PlayView) -> str:
        return self.rng.choice(view.legal) if self._plays_at_random(view) else super().play(view)

    def _plays_at_random(self, view: PlayView) -> bool:
        if self.flaw == "move":
            return bool(self.rng.random() < self.rate)
        if self.flaw == "deal":
            passed = " ".join(
                [str(view.deal), *view.passed, *view.received, *map(str, view.totals)]
            )
            return bool(zlib.crc32(passed.encode()) / 2**32 < self.rate)
        if self.flaw == "totals":
            # It gives up once it is far behind, so one bad deal leads to more.
            return view.totals[view.seat] > min(view.totals) + 60
        return self.flaw == "game" and self.bad_game


if __name__ == "__main__":
    run(Flawed)
