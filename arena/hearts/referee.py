"""Play a game to its end by asking four players.

A player that forfeits is replaced immediately, so the others always get a real result.
"""

from collections.abc import Sequence

from arena.common.faults import Forfeit
from arena.hearts.game import Game
from arena.hearts.player import Player, StandIn
from arena.hearts.record import AFTER_GAME, BEFORE_GAME, Fault, GameRecord, Note
from arena.hearts.rules import places


def play_game(game: Game, seated: Sequence[Player], seeds: Sequence[int]) -> GameRecord:
    """Play the game to its end. `seeds` has each player's seed for its own randomness."""
    players = list(seated)
    faults: list[Fault] = []
    notes: list[Note] = []

    def replace(seat: int, move: int, forfeit: Forfeit) -> None:
        faults.append(Fault.from_forfeit(forfeit, seat, game.number, move))
        players[seat].dismiss(forfeit)
        players[seat] = StandIn()

    for seat in range(4):
        try:
            players[seat].start({"type": "game_start", "seat": seat, "seed": seeds[seat]})
        except Forfeit as forfeit:
            replace(seat, BEFORE_GAME, forfeit)

    pending = game.pending_messages
    while not game.over:
        seat = game.turn
        try:
            if game.passing:
                cards, text = players[seat].choose_pass(game.view)
                note = Note(seat, game.number, game.move, text) if text else None
                game.pass_cards(cards)
            else:
                card, text = players[seat].choose_card(game.view)
                note = Note(seat, game.number, game.move, text) if text else None
                game.play(card)
        except Forfeit as forfeit:
            replace(seat, game.move, forfeit)
            continue
        if note:
            notes.append(note)
        if pending:
            broadcast(game, players)

    for seat in range(4):
        try:
            players[seat].finish()
        except Forfeit as forfeit:
            replace(seat, AFTER_GAME, forfeit)
    placed = announce_places(game, players, [fault.seat for fault in faults])
    return GameRecord(tuple(game.deals), tuple(game.totals), placed, tuple(faults), tuple(notes))


def broadcast(game: Game, players: Sequence[Player]) -> None:
    while game.pending_messages:
        message = game.pending_messages.pop(0)
        for player in players:
            player.tell(message)


def announce_places(
    game: Game, players: Sequence[Player], forfeited: Sequence[int] = ()
) -> tuple[float, ...]:
    placed = places(game.totals, forfeited)
    for player in players:
        player.tell({"type": "game_end", "totals": game.totals, "places": places_for_json(placed)})
    return placed


def places_for_json(placed: Sequence[float]) -> list[float]:
    """Return places as JSON shows them: 2 rather than 2.0, and 1.5 for a tie."""
    return [int(place) if place.is_integer() else place for place in placed]
