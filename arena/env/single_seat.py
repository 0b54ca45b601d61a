"""Provide one seat against three bots as a Gymnasium environment."""

import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from arena.common.errors import InputError
from arena.common.faults import Forfeit
from arena.env.episode_options import check_seat, three_opponents
from arena.env.episodes import LEGAL, RENDER_MODES, Episodes, Observation
from arena.hearts import referee
from arena.hearts.player import Player, StandIn
from arena.hearts.record import Fault
from arena.sdk import PassView
from arena.testing.players import Forfeited, create_players, parse_bot

_CLOSED = "This environment has been closed. Make a new one."
_NOT_PICKLED = ("_players", "_release")
_Choices = Iterator[Sequence[int]]


class SingleSeat(gymnasium.Env[Observation, Any]):
    """A Gymnasium environment in which the agent plays one seat.

    `opponents` are three bots clockwise from the seat, or one for all three. Each is whatever
    `arena.testing.play` takes. The other arguments are those of `env`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}

    def __init__(
        self,
        opponents: object = ("heuristic", "heuristic", "moon"),
        rules: object = None,
        episode: str = "deal",
        reward: str = "points",
        render_mode: str | None = None,
        seat: int = 0,
    ) -> None:
        self._episodes = Episodes(rules, episode, reward, render_mode)
        named = three_opponents(opponents)
        self._seat, self.render_mode = check_seat(seat), render_mode
        self.action_space = gymnasium.spaces.Discrete(52)
        self.observation_space = self._episodes.options.observation_space()
        self._opponents = [parse_bot(bot, f"opponents[{n}]") for n, bot in enumerate(named)]
        self._names = {(seat + step) % 4: spec.name for step, spec in enumerate(self._opponents, 1)}
        self._seat_opponents()
        self._in_progress = False
        """True while a game is in progress and the opponents have not been told that it ended."""
        self._actions: list[int] = []
        self._choices: list[Sequence[int]] = []
        """The cards of each move that an opponent has made in this episode."""

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the seated opponents, which may be processes or code loaded from a file."""
        if not self._release.alive:
            raise InputError(_CLOSED)
        return {key: value for key, value in vars(self).items() if key not in _NOT_PICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Seat the opponents again, and replay the episode so that they know what happened."""
        vars(self).update(state)
        self._seat_opponents()
        if self._in_progress:
            actions, choices = self._actions, iter(self._choices)
            self._episodes.rewind()
            self._start(choices)
            for action in actions:
                self._act(action, choices)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if not self._release.alive:
            raise InputError(_CLOSED)
        super().reset(seed=seed)
        episodes = self._episodes
        if self._in_progress:
            # Finish the current deal with the stand-in, since a bot may rely on every `deal_end`.
            self._advance(whole_deal=True)
        episodes.begin(seed, options)
        self._start()
        return self._observe()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episodes = self._episodes
        if not self._in_progress and not episodes.over:
            raise InputError("An opponent has failed in this episode. Call reset().")
        reward = self._act(action)
        observation, info = self._observe()
        return observation, reward, episodes.over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Return True for each action that is legal now."""
        return self._episodes.observe(self._seat)[LEGAL] > 0

    def view(self) -> PassView:
        """Return the view that the observation encodes, in the form that an SDK bot receives."""
        return self._episodes.view(self._seat)

    def render(self) -> Any:
        return self._episodes.render_text() if self.render_mode else None

    def close(self) -> None:
        self._release()

    def _seat_opponents(self) -> None:
        with ExitStack() as stack:
            players = create_players(self._opponents, self._episodes.rules, stack)
            self._release = weakref.finalize(self, _release, stack.pop_all(), os.getpid())
        clockwise: list[Player] = [StandIn(), *players]
        self._players = [clockwise[(each - self._seat) % 4] for each in range(4)]

    def _start(self, replayed: _Choices | None = None) -> None:
        """Begin the opponents' game, and play up to this seat's first turn."""
        self._actions, self._choices = [], []
        for seat, player in enumerate(self._players):
            seed = self._episodes.bot_seed(seat)
            player.start({"type": "game_start", "seat": seat, "seed": seed})
        self._advance(replayed)

    def _act(self, action: Any, replayed: _Choices | None = None) -> float:
        """Play the action and the opponents' moves that follow it, and return the reward."""
        self._episodes.act(action)
        self._actions.append(int(action))
        self._advance(replayed)
        return self._episodes.collect_rewards()[self._seat]

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        observation = self._episodes.observe(self._seat)
        info = self._episodes.result() if self._episodes.over else {}
        return observation, info | {"action_mask": observation[LEGAL].astype(np.int8)}

    def _advance(self, replayed: _Choices | None = None, whole_deal: bool = False) -> None:
        """Play until the agent's turn. With `whole_deal`, a stand-in finishes its deal instead.

        In a replay the opponents are still asked, but the `replayed` cards are played.
        """
        game, players = self._episodes.game, self._players
        deal, self._in_progress = game.number, False
        referee.broadcast(game, players)
        while not game.over and (game.number == deal if whole_deal else game.turn != self._seat):
            seat, player = game.turn, players[game.turn]
            try:
                view = game.view
                cards = (
                    player.choose_pass(view)[0] if game.passing else player.choose_card(view)[:1]
                )
                if replayed is not None:
                    cards = next(replayed)
                if game.passing:
                    game.pass_cards(cards)
                else:
                    game.play(cards[0])
                self._choices.append(cards)
            except Forfeit as forfeit:
                player.dismiss(forfeit)
                fault = Fault.from_forfeit(forfeit, seat, game.number, game.move)
                raise Forfeited.by(self._names[seat], fault) from None
            referee.broadcast(game, players)
        if game.over or whole_deal:
            referee.announce_places(game, players)
        else:
            self._in_progress = True


def _release(stack: ExitStack, owner: int) -> None:
    """Stop the opponents, but not from a forked child, as in a vectorised environment."""
    if os.getpid() == owner:
        stack.close()
