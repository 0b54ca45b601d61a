"""The `arena play` command."""

import secrets
from functools import partial
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.options import with_value
from arena.cli.terminal import Display, echo
from arena.common.errors import InputError
from arena.common.text import join_words


def play(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT BOT BOT]", help="From your left. [default: heuristic]"),
    ] = None,
    hint: Annotated[str, with_value("BOT", "Who gives the hints.")] = "expert",
    seed: options.Seed = None,
    config: options.Config = None,
) -> None:
    """Play a game yourself against three bots."""
    from arena.cli.human_player import Human, Quit
    from arena.common.faults import Forfeit
    from arena.config import competitions, lineup
    from arena.config.settings import seed_text
    from arena.devtools.temp_workspace import build_entry, open_temp_workspace
    from arena.hearts import shuffle
    from arena.hearts.game import Game
    from arena.hearts.referee import play_game
    from arena.host.process import ProcessManager

    if len(bots or ()) > 3:
        raise InputError("A table has room for three bots beside you. Name three at most.")
    opponents = [lineup.resolve_bot(bot) for bot in [*(bots or ()), *["heuristic"] * 3][:3]]
    hint_bot = lineup.resolve_bot(hint)
    execution = competitions.choose_execution(config, [*opponents, hint_bot], Display())
    names = ["you", *(entry.name for entry in opponents)]
    names[1:] = [f"{n}-{s}" if names.count(n) > 1 else n for s, n in enumerate(names) if s]
    shuffle_seed = seed_text(seed) or secrets.token_hex(16)

    def announce(seat: int, forfeit: Forfeit) -> None:
        echo(f"{names[seat]} forfeits, and a stand-in plays on. It {forfeit.full_message}")
        names[seat] = f"stand-in for {names[seat]}"

    with (
        open_temp_workspace(execution, [*opponents, hint_bot], Display()) as workspace,
        ProcessManager() as manager,
    ):
        *players, hint_player = (
            workspace.player(build_entry(workspace, entry, manager), manager)
            for entry in (*opponents, hint_bot)
        )
        for seat, player in enumerate(players, start=1):
            try:
                player.start_process()
            except Forfeit as forfeit:
                raise InputError(f"{names[seat]}: {forfeit.full_message}") from None
            player.on_forfeit = partial(announce, seat)
        game = Game(workspace.rules, partial(shuffle.hands, shuffle_seed, 1))
        human = Human(names, (hint_bot.name, hint_player), game)
        seeds = [shuffle.bot_seed(shuffle_seed, 1, seat) for seat in range(4)]
        try:
            record = play_game(game, [human, *players], seeds)
        except Quit:
            echo("\nYou left the game.")
            return
    best = min(record.places)
    winners = [name for name, place in zip(names, record.places, strict=True) if place == best]
    echo(f"\nGame over: {join_words(winners)} won. Your place is {record.places[0]:g} of 4.")
