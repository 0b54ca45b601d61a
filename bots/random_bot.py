"""Plays any legal card. The floor that every bot should beat."""

from arena.sdk import Bot, PassView, PlayView, run


class Random(Bot):
    def pass_cards(self, view: PassView) -> list[str]:
        return self.rng.sample(view.hand, 3)

    def play(self, view: PlayView) -> str:
        return self.rng.choice(view.legal)


if __name__ == "__main__":
    run(Random)
