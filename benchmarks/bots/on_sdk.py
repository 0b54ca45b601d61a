"""A bot that makes the same choices as plain.py, using the SDK."""

from arena.sdk import Bot, PassView, PlayView, run


class First(Bot):
    def pass_cards(self, view: PassView) -> list[str]:
        return view.hand[:3]

    def play(self, view: PlayView) -> str:
        return view.legal[0]


run(First)
