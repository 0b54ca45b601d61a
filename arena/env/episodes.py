"""Implement the base of both RL environments: a game with one card per action, and its rewards."""

import operator
import secrets
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.common.errors import InputError
from arena.common.faults import Forfeit
from arena.config import python_values
from arena.config.settings import seed_text
from arena.env.episode_options import (
    ILLEGAL_ACTION_ADVICE,
    EpisodeOptions,
    forfeit_total,
    require_choice,
)
from arena.hearts import shuffle
from arena.hearts.cards import NAMES, mask_of
from arena.hearts.game import Game
from arena.hearts.rules import places
from arena.protocol import as_sent
from arena.sdk import ENCODING, PassView, PlayView, encode
from arena.stats.outcomes import score_of
from arena.testing.position_spec import read_cards

Observation = NDArray[np.float32]
LEGAL = ENCODING["legal"]
RENDER_MODES = ["ansi"]
_NO_REWARDS = (0.0, 0.0, 0.0, 0.0)


class Episodes:
    """A series of episodes. Episode n uses the shuffles of block n of a run with the same seed."""

    def __init__(self, rules: object, episode: str, reward: str, render_mode: str | None) -> None:
        self.options = EpisodeOptions(rules, episode, reward)
        self.rules = self.options.rules
        require_choice(render_mode, "render_mode", (*RENDER_MODES, None))
        self._seed, self._block = secrets.token_hex(16), 0
        self._game: Game | None = None
        self._new_game: Callable[[], Game] | None = None
        self._picks: dict[tuple[int, int], list[str]] = {}
        """The cards chosen for the pass so far, by deal and seat."""
        self._charged: Sequence[float] = _NO_REWARDS
        self._warned = False
        self._fault: tuple[int, str] | None = None
        """The seat that ended the episode by an illegal action, and the message."""

    @property
    def game(self) -> Game:
        if self._game is None:
            raise InputError("No episode has begun. Call reset() first.")
        return self._game

    @property
    def over(self) -> bool:
        return self.game.over or self._fault is not None

    def begin(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        given = (options or {}).get("hands")
        first = None if given is None else _parse_hands(given)
        if seed is not None:
            self._seed, self._block = str(seed_text(seed)), 0
        self._block += 1
        text, block, rules = self._seed, self._block, self.rules
        if self.options.one_deal:
            # Pick the direction at random, not in rotation: many trainers reseed every episode.
            direction = shuffle.shuffled(rules.passing, text, f"direction/{block}")[0]
            rules = rules._replace(passing=(direction,), max_deals=1)
        self._new_game = partial(Game, rules, partial(_deal_hands, text, block, first))
        self.rewind()

    def rewind(self) -> None:
        """Go back to the start of the current episode."""
        assert self._new_game
        self._game = self._new_game()
        self._picks, self._charged, self._fault = {}, _NO_REWARDS, None

    def bot_seed(self, seat: int) -> int:
        return shuffle.bot_seed(self._seed, self._block, seat)

    def observe(self, seat: int) -> Observation:
        game = self.game
        chosen = self._picks.get((game.number, seat), ())
        observation = np.asarray(encode(game.view_for(seat), chosen))
        if seat != game.turn or self._fault:
            observation[LEGAL] = 0
        return observation

    def view(self, seat: int) -> PassView:
        return (PassView if self.game.passing else PlayView)(as_sent(self.game.view_for(seat)))

    def act(self, action: Any) -> None:
        """Take the action for the seat whose turn it is. An illegal card ends the episode."""
        game, card = self.game, _parse_action(action)
        if self.over:
            raise InputError("The episode is over. Call reset() to begin another.")
        try:
            if game.passing:
                self._pick(NAMES[card])
            else:
                game.play(card)
        except Forfeit as forfeit:
            self._fault = game.turn, f"Seat {game.turn} {forfeit.message}"
            if not self._warned:
                self._warned = True
                warnings.warn(f"{self._fault[1]}. {ILLEGAL_ACTION_ADVICE}", stacklevel=3)

    def collect_rewards(self) -> Sequence[float]:
        """Return each seat's reward since the last call."""
        game, forfeited = self.game, self._fault[:1] if self._fault else ()
        options = self.options
        if not options.by_points:
            return [*map(score_of, places(game.totals, forfeited))] if self.over else _NO_REWARDS
        # Points are charged as they are taken, and corrected at the deal's end for a moon shot.
        taken = _NO_REWARDS if game.passing or game.over else game.view["points"]
        due = [*map(operator.add, game.totals, taken)]
        for seat in forfeited:
            limits = options.one_deal, self.rules.target, options.worst_deal
            due[seat] = forfeit_total(game.totals[seat], *limits)
        charged, self._charged = self._charged, due
        return _NO_REWARDS if due == charged else [*map(float, map(operator.sub, charged, due))]

    def result(self) -> dict[str, Any]:
        """Return the `info` dict for a finished episode."""
        totals, forfeited = self.game.totals, self._fault[:1] if self._fault else ()
        info = {"totals": [*totals], "places": [*places(totals, forfeited)]}
        return {**info, "fault": self._fault[1]} if self._fault else info

    def render_text(self) -> str:
        """Return the state as text, including all four hands, which no observation shows."""
        game = self.game
        view = game.view_for(game.turn)
        lines = [f"Deal {game.number}, {view['direction']}. Totals: {game.totals}"]
        for seat in range(4):
            mark = ">" if seat == game.turn and not self.over else " "
            lines.append(f"{mark} {seat}: {' '.join(game.view_for(seat)['hand'])}")
        if not game.passing:
            lines.append(f"Trick: {' '.join(view['trick']) or '-'}. Points: {view['points']}")
        return "\n".join(lines)

    def _pick(self, name: str) -> None:
        game = self.game
        chosen, hand = self._picks.setdefault((game.number, game.turn), []), game.view["hand"]
        if name in chosen or name not in hand:
            shown, legal = " ".join([*chosen, name]), " ".join(c for c in hand if c not in chosen)
            if name in chosen:
                raise Forfeit.from_cause("pass_repeats", cards=shown, legal=legal)
            raise Forfeit.from_cause("pass_not_held", cards=shown, lacking=name, legal=legal)
        chosen.append(name)
        if len(chosen) == 3:
            game.pass_cards([*map(NAMES.index, chosen)])


def _deal_hands(seed: str, block: int, first: list[int] | None, deal: int) -> Sequence[int]:
    return first if first and deal == 1 else shuffle.hands(seed, block, deal)


def _parse_action(action: Any) -> int:
    with suppress(TypeError):
        if 0 <= (card := operator.index(action)) < 52:
            return card
    raise InputError(
        "An action is a card's place in arena.sdk.DECK, 0 to 51, "
        f"not {python_values.describe(action)}."
    )


def _parse_hands(given: object) -> list[int]:
    texts = given if isinstance(given, list | tuple) and len(given) == 4 else ()
    hands = [mask_of(read_cards(text, f"hands[{seat}]")) for seat, text in enumerate(texts)]
    if [hand.bit_count() for hand in hands] != [13] * 4 or sum(hands) != 2**52 - 1:
        raise InputError("hands takes a list of four hands of 13 cards, with each card once.")
    return hands
