"""Provide positions, ready bots and whole games for a bot's tests. See docs/testing.md."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from arena.common.errors import InputError
from arena.config.api_arguments import check_arguments
from arena.config.loading import load_rules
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


@check_arguments
def ready(
    bot: object,
    options: Mapping[str, Any] | None = None,
    rules: object = None,
    *,
    seat: int = 0,
    seed: int = 0,
) -> Bot:
    """Return a bot that is set up and whose game has begun, so its `play` can be called.

    `bot` is a class, an instance, the path of a file or a folder, or a built-in bot's name.
    """
    if seat not in range(4) or not 0 <= seed < 2**31:
        raise InputError("seat must be from 0 to 3, and seed from 0 to under 2**31.")
    instance, context = players.set_up(players.parse_bot(bot, "bot", options), load_rules(rules))
    if context and not hasattr(instance, loading.CONTEXT_ATTRIBUTE):
        loading.bind_context(context, instance)
    # Call `handle`, not `respond`, which would reseed the `random` module that the test also uses.
    running.handle(instance, {"type": "game_start", "seat": seat, "seed": seed})
    return instance


@check_arguments
def play(
    bots: Sequence[object],
    seed: str | int = 0,
    rules: object = None,
    *,
    block: int = 1,
    forfeits: bool = False,
) -> dict[str, Any]:
    """Play one game between four bots, given by seat, and return it as a line of `arena export`.

    The game is the same as in that `block` of a run with that seed. A bot's exception propagates.
    An illegal move raises Forfeited, or with `forfeits=True` is only recorded in the result.
    """
    if len(bots) != 4:
        raise InputError(
            f'A game takes four bots, such as [MyBot, "duck", "duck", "moon"], not {len(bots)}.'
        )
    if block < 1:
        raise InputError(f"Blocks count from 1, so block can't be {block}.")
    specs = [players.parse_bot(bot, f"bots[{seat}]") for seat, bot in enumerate(bots)]
    house_rules, text = load_rules(rules), str(seed_text(seed))
    names = [spec.name for spec in specs]
    with ExitStack() as stack:
        record = play_game(
            Game(house_rules, partial(shuffle.hands, text, block)),
            players.create_players([*players.copy_shared_instances(specs)], house_rules, stack),
            [shuffle.bot_seed(text, block, seat) for seat in range(4)],
        )
    if record.faults and not forfeits:
        raise Forfeited.by(names[record.faults[0].seat], record.faults[0])
    return {"game": 1, "block": block, **export.record_data(house_rules, names, record)}
