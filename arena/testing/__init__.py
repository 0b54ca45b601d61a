"""For a bot's own tests: positions, bots to ask, and whole games. docs/testing.md is the guide."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from arena.common.errors import InputError
from arena.config.api_arguments import checked
from arena.config.loading import rules_of
from arena.config.settings import seed_text
from arena.hearts import shuffle
from arena.hearts.game import Game
from arena.hearts.referee import play_game
from arena.report import export
from arena.sdk import Bot, running
from arena.testing import loading, players
from arena.testing.players import Forfeited
from arena.testing.position_spec import PositionError
from arena.testing.positions import passing, position

__all__ = ["Forfeited", "PositionError", "passing", "play", "position", "ready"]


@checked
def ready(
    bot: object,
    options: Mapping[str, Any] | None = None,
    rules: object = None,
    *,
    seat: int = 0,
    seed: int = 0,
) -> Bot:
    """A bot that has been set up and whose game has begun, so its `play` can be called.

    `bot` is a class, an instance, the path of a file or a folder, or a built-in bot's name.
    """
    if seat not in range(4) or not 0 <= seed < 2**31:
        raise InputError("seat must be from 0 to 3, and seed from 0 to under 2**31.")
    made, home = players.set_up(players.guest(bot, "bot", options), rules_of(rules))
    if home and not hasattr(made, loading.HOME):
        loading.keep_at(home, made)
    # Not `respond`, which would seed the `random` that the test itself draws its cases from.
    running.handle(made, {"type": "game_start", "seat": seat, "seed": seed})
    return made


@checked
def play(
    bots: Sequence[object],
    seed: str | int = 0,
    rules: object = None,
    *,
    block: int = 1,
    forfeits: bool = False,
) -> dict[str, Any]:
    """One game between four bots, by seat, as a line of `arena export`.

    It is the game that they play in that `block` of a run with that seed. A bot's exception is
    raised as it is. An illegal move raises Forfeited, unless `forfeits` has it only recorded.
    """
    if len(bots) != 4:
        raise InputError(
            f'A game takes four bots, such as [MyBot, "duck", "duck", "moon"], not {len(bots)}.'
        )
    if block < 1:
        raise InputError(f"Blocks count from 1, so block can't be {block}.")
    guests = [players.guest(bot, f"bots[{seat}]") for seat, bot in enumerate(bots)]
    house, text, names = rules_of(rules), str(seed_text(seed)), [who.name for who in guests]
    with ExitStack() as held:
        record = play_game(
            Game(house, partial(shuffle.hands, text, block)),
            players.seated([*players.with_copies(guests)], house, held),
            [shuffle.bot_seed(text, block, seat) for seat in range(4)],
        )
    if record.faults and not forfeits:
        raise Forfeited.by(names[record.faults[0].seat], record.faults[0])
    return {"game": 1, "block": block, **export.record_data(house, names, record)}
