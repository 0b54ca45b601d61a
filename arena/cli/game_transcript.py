"""Print a stored game in the terminal."""

import textwrap

from rich.text import Text

from arena.cli.cards import echo_styled, format_card, format_cards
from arena.cli.terminal import echo_table
from arena.common.text import one_line
from arena.hearts.cards import names_of
from arena.hearts.record import BEFORE_GAME, LAST_CARD, PASSING
from arena.report import formatting
from arena.report.export import trick_data
from arena.store.game_pack import GamePack, PackedGame

_COLUMN_WIDTH = 14


def show_game(pack: GamePack, game: PackedGame, only_deal: int | None) -> None:
    record = game.record
    echo_styled(Text(f"{pack.name}, game {game.id}", "bold"))
    echo_styled("In a trick, > marks the lead and * the card that takes it.")
    if record.faults:
        echo_styled(
            "A card in (brackets) is the stand-in's, which plays on for a bot that has forfeited."
        )
    if rules_note := formatting.describe_house_rules(pack.rules):
        echo_styled(rules_note)
    totals = [0, 0, 0, 0]
    for number, deal in enumerate(record.deals, start=1):
        totals = [total + points for total, points in zip(totals, deal.points, strict=True)]
        if only_deal in (None, number):
            _show_deal(pack, game, number)
            for label, values in (("points", deal.points), ("totals", totals)):
                echo_styled(
                    f"{label:<7}", *(f"{value:>5}".ljust(_COLUMN_WIDTH) for value in values)
                )
    echo_styled()
    faults = {fault.seat: f"{fault.kind} {formatting.moment(fault)}" for fault in record.faults}
    rows = [
        (seat, name, record.totals[seat], f"{record.places[seat]:g}", faults.get(seat, ""))
        for seat, name in enumerate(game.names)
    ]
    echo_table(["seat", "bot", "total", "place", "forfeit" if faults else ""], rows, left=[1, 4])
    for seat, name in enumerate(game.names):
        if record.by_stand_in(seat, len(record.deals), LAST_CARD):
            echo_styled(f"The total of {name} includes what its stand-in took.")


def _player_name(game: PackedGame, seat: int, deal: int, move: int) -> str:
    """Return the name of the bot, or of its stand-in, that had the seat at this move."""
    name = game.names[seat]
    return f"stand-in for {name}" if game.record.by_stand_in(seat, deal, move) else name


def _show_deal(pack: GamePack, game: PackedGame, number: int) -> None:
    deal, direction = game.record.deals[number - 1], pack.rules.direction(number)
    echo_styled()
    passing = "no pass" if direction == "hold" else f"pass {direction}"
    echo_styled(Text(f"Deal {number}, {passing}", "bold"))
    names = [_player_name(game, seat, number, PASSING) for seat in range(4)]
    width = max(map(len, names))
    for seat, name in enumerate(names):
        hand = format_cards(names_of(deal.hands[seat]))
        passed = format_cards(names_of(deal.passes[seat]))
        echo_styled(f"{name:<{width}}  ", hand, "  passes " if passed else "", passed)
    _show_notes_and_faults(game, number, range(BEFORE_GAME, 0))
    headings = (
        "stand-in"
        if game.record.by_stand_in(seat, number, 0)
        else one_line(name, _COLUMN_WIDTH - 1)
        for seat, name in enumerate(game.names)
    )
    echo_styled("trick    ", *(heading.ljust(_COLUMN_WIDTH) for heading in headings))
    for index, trick in enumerate(trick_data(deal)):
        cells = []
        for seat in range(4):
            turn = (seat - trick["leader"]) % 4
            lead, win = " " if turn else ">", "*" if seat == trick["winner"] else ""
            before, after = f" {lead}", win
            if game.record.by_stand_in(seat, number, 4 * index + turn):
                before, after = f"{lead}(", f"){win}"
            card = format_card(trick["cards"][turn], 3)
            cells.append(Text.assemble(before, card, after.ljust(_COLUMN_WIDTH - 5)))
        echo_styled(f"{index + 1:>5}  ", *cells)
        _show_notes_and_faults(game, number, range(4 * index, 4 * index + 4 + (index == 12)))
    if deal.moon is not None and pack.rules.moon != "off":
        echo_styled(f"{_player_name(game, deal.moon, number, LAST_CARD)} shoots the moon.")


def _show_notes_and_faults(game: PackedGame, deal: int, moves: range) -> None:
    for note in game.record.notes:
        if note.deal == deal and note.move in moves:
            author = game.names[note.seat] + (" (pass)" if note.move == PASSING else "")
            echo_styled(Text(f"         {author}: {one_line(note.text)}", "dim"))
    for fault in game.record.faults:
        if fault.deal == deal and fault.move in moves:
            name = game.names[fault.seat]
            echo_styled(Text(f"FORFEIT by {name} ({fault.kind}); a stand-in plays on.", "bold"))
            if fault.full_message:
                echo_styled(Text(textwrap.indent(fault.full_message, "  ")))
