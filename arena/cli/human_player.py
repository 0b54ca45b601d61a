"""Let a person at the terminal play as one of the referee's players."""

from collections.abc import Sequence

from rich.text import Text

from arena.cli.cards import echo_styled, format_card, format_cards, parse_cards
from arena.cli.terminal import echo_table, read_line
from arena.common.faults import Forfeit
from arena.hearts.cards import NAMES, NUMBERS
from arena.hearts.game import Game
from arena.hearts.player import Message, StandIn
from arena.host.player import ProcessPlayer

_HELP = "Type a card such as qs or 10h, ? for a hint, or quit."


class Quit(Exception):
    """The person quit the game."""


class Human(StandIn):
    def __init__(
        self, names: Sequence[str], hint_bot: tuple[str, ProcessPlayer], game: Game
    ) -> None:
        self._game = game
        self._names = names
        self._hint_name, self._hint_player = hint_bot
        self._start_message: Message = {}
        self._deal = self._tricks_shown = 0
        self._received_shown = False

    def start(self, message: Message) -> None:
        self._start_message = message
        echo_styled(f"You play against {', '.join(self._names[1:])}, in that order from your left.")
        echo_styled(_HELP)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        self._show_new_events(view)
        echo_styled("Your hand: ", format_cards(view["hand"]))
        prompt = f"Pass three cards {view['direction']}> "
        cards = self._choose(prompt, view, view["hand"], 3)
        return [NUMBERS[card] for card in cards], ""

    def choose_card(self, view: Message) -> tuple[int, str]:
        self._show_new_events(view)
        echo_styled()
        if view["trick"]:
            echo_styled("On the table: ", self._format_trick(view["leader"], view["trick"]))
        marked = (
            Text.assemble("[", format_card(card), "]", style="bold")
            if card in view["legal"]
            else Text.assemble(format_card(card), style="dim")
            for card in view["hand"]
        )
        echo_styled("Your hand: ", Text(" ").join(marked))
        prompt = f"{'Play' if view['trick'] else 'Lead'} a [marked] card> "
        return NUMBERS[self._choose(prompt, view, view["legal"], 1)[0]], ""

    def tell(self, message: Message) -> None:
        if self._hint_player.alive:
            self._hint_player.tell(message)
        if message["type"] == "deal_end":
            self._show_new_events(message)
            if message["moon"] is not None:
                echo_styled(f"{self._names[message['moon']]} shot the moon!")
            echo_styled()
            rows = [["this deal", *message["points"]], ["total", *message["totals"]]]
            echo_table(["", *self._names], rows, left=[0])

    def _show_new_events(self, view: Message) -> None:
        """Print what has happened since the last prompt, including forced cards."""
        if view["deal"] != self._deal:
            self._deal, self._tricks_shown, self._received_shown = view["deal"], 0, False
            echo_styled()
            echo_styled(Text(f"Deal {self._deal}", "bold underline"))
        if view.get("received") and not self._received_shown:
            self._received_shown = True
            echo_styled("You receive ", format_cards(view["received"]))
        for trick in view.get("tricks", ())[self._tricks_shown :]:
            self._tricks_shown += 1
            cards = self._format_trick(trick["leader"], trick["cards"])
            echo_styled(
                f"Trick {self._tricks_shown}: ", cards, f"  → {self._names[trick['winner']]}"
            )
        if view["type"] == "play" and any(view["points"]):
            taken = zip(self._names, view["points"], strict=True)
            echo_styled(
                "Points: ", ", ".join(f"{name} {points}" for name, points in taken if points)
            )

    def _format_trick(self, leader: int, cards: Sequence[str]) -> Text:
        return Text(", ").join(
            Text.assemble(f"{self._names[(leader + turn) % 4]} ", format_card(card))
            for turn, card in enumerate(cards)
        )

    def _choose(self, prompt: str, view: Message, choices: Sequence[str], number: int) -> list[str]:
        """Prompt until the person names `number` cards among the `choices`."""
        hinted: list[str] | None = None
        while True:
            line = read_line(prompt)
            word = line.strip().lower()
            if not line or word in ("quit", "exit"):
                raise Quit
            if word in ("?", "hint"):
                hinted = self._show_hint(view)
                continue
            if word == "help":
                echo_styled(_HELP)
                continue
            cards = parse_cards(word, choices) if word else hinted
            if cards is None:
                example = " ".join(choices[:number]).lower()
                echo_styled(
                    f"I can't read that. Type {example} or the like, ? for a hint, or quit."
                )
            elif missing := [card for card in cards if card not in view["hand"]]:
                echo_styled("You don't hold ", format_cards(missing), ".")
            elif len(cards) != number or len(set(cards)) != number:
                echo_styled("Name one card." if number == 1 else "Name three different cards.")
            elif cards[0] not in choices:
                why = self._game.why_illegal(NUMBERS[cards[0]])
                echo_styled(
                    f"The rules don't allow that: {why}. You may play ", format_cards(choices), "."
                )
            else:
                return cards

    def _show_hint(self, view: Message) -> list[str] | None:
        try:
            if not self._hint_player.alive:
                self._hint_player.start(self._start_message)
            if view["type"] == "pass":
                numbers, note = self._hint_player.choose_pass(dict(view))
            else:
                card, note = self._hint_player.choose_card(dict(view))
                numbers = [card]
        except Forfeit as forfeit:
            self._hint_player.dismiss(forfeit)
            echo_styled(f"{self._hint_name} has no hint: it {forfeit.full_message}")
            return None
        cards = [NAMES[card] for card in numbers[:3]]
        echo_styled(
            f"{self._hint_name} suggests ", format_cards(cards), ". Press Enter to follow it."
        )
        if note:
            echo_styled(f"Its note: {note}")
        return cards
