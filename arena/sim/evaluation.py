"""Value each choice of a decision by the mean result of playouts."""

import itertools
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.hearts.cards import NAMES
from arena.hearts.rules import Rules
from arena.sdk.views import PassView, PlayView
from arena.sim.compiler import compiled
from arena.sim.masks import first, mask, names, random_number
from arena.sim.policies import Policy, ducking_policy, finish
from arena.sim.sampling import Sampler, sample, sampler
from arena.sim.state import IllegalCardError, State, at, play, score

MAX_PLAYOUTS = 10**9
_PASSES_KEPT = 40, 10
"""How many of the 286 passes go on to the second round, and to the last."""
_TRIPLES = np.array([*itertools.combinations(range(13), 3)])


@overload
def evaluate(
    view: PlayView, rules: Rules, playouts: int = ..., policy: Policy = ..., seed: int = ...
) -> dict[str, float]: ...
@overload
def evaluate(
    view: PassView, rules: Rules, playouts: int = ..., policy: Policy = ..., seed: int = ...
) -> dict[Any, float]: ...
def evaluate(
    view: PassView,
    rules: Rules,
    playouts: int = 10_000,
    policy: Policy = ducking_policy,
    seed: int = 0,
) -> dict[Any, float]:
    """Map each legal card, or each of ten candidate passes, to the points that the seat can expect.

    A pass is a tuple of three cards. `playouts` is the total over all choices, each of which is
    tried in the same sampled deals, and at least once.
    """
    _check_arguments(view, rules, playouts, policy, seed)
    hidden, seed = sampler(view, rules), int(seed) % 2**63

    def mean_points(choices: ArrayLike, share: int, stage: int) -> NDArray[np.float64]:
        masks = np.array(choices, np.int64)
        deals = max(1, int(playouts) // share // len(masks))
        return _total_points(hidden, masks, policy, deals, random_number(seed, stage)) / deals

    if isinstance(view, PlayView):
        points = mean_points([mask(card) for card in view.legal], 1, 0)
        return dict(zip(view.legal, points.tolist(), strict=True))
    passes = np.array([mask(card) for card in view.hand], np.int64)[_TRIPLES].sum(axis=1)
    # The first round has few playouts for each pass, so rank a pass by the means of its cards.
    by_card = np.bincount(_TRIPLES.ravel(), mean_points(passes, 3, 0).repeat(3))
    cards = by_card[_TRIPLES].T
    passes = passes[np.argsort(cards[0] + cards[1] + cards[2], kind="stable")[: _PASSES_KEPT[0]]]
    passes = passes[np.argsort(mean_points(passes, 3, 1), kind="stable")[: _PASSES_KEPT[1]]]
    # Value the candidates on new deals, since luck on the earlier ones helped to choose them.
    points = mean_points(passes, 3, 2)
    return {tuple(names(each)): value for each, value in zip(passes, points.tolist(), strict=True)}


def get_ready(policy: Policy) -> None:
    """Compile or load all that `evaluate` needs for a policy, without playing anything."""
    view = PassView({"seat": 0, "direction": "left", "hand": NAMES[:13]})
    _total_points(sampler(view, Rules()), np.zeros(0, np.int64), policy, 0, 0)


def _total_points(
    hidden: Sampler, choices: NDArray[np.int64], policy: Policy, deals: int, seed: int
) -> NDArray[np.int64]:
    """Return each choice's points, summed over the deals. Give a policy's error a traceback."""
    latest = np.zeros(2, np.int64)
    try:
        return _play_deals(hidden, choices, policy, deals, seed, latest)
    except IllegalCardError as error:
        failure: Exception = IllegalCardError(*error.args, f"the policy `{policy.__name__}`")
    except (ArithmeticError, LookupError) as error:
        failure = error
        deal_seed, cards = latest.tolist()
        try:
            # Compiled code knows no line numbers, so make the same playout in Python.
            _play_choice(sample(hidden, deal_seed), cards, policy, deal_seed)
        except type(error) as with_lines:
            failure = with_lines
    raise failure from None


@compiled
def _play_deals(
    hidden: Sampler, choices: NDArray[np.int64], policy: Policy, deals: int, seed: int,
    latest: NDArray[np.int64],
) -> NDArray[np.int64]:  # fmt: skip
    """Return each choice's total. `latest` gets the seed and the choice of each playout in turn."""
    totals = np.zeros(len(choices), np.int64)
    for number in range(deals):
        deal_seed = latest[0] = random_number(seed, number)
        start = sample(hidden, deal_seed)
        for choice in range(len(choices)):
            latest[1] = choices[choice]
            totals[choice] += _play_choice(start, choices[choice], policy, deal_seed)
    return totals


def _play_choice(start: State, cards: int, policy: Policy, seed: int) -> int:
    """Return the points of the seat on turn, if it plays or passes these cards."""
    state = start
    while cards:
        state, cards = play(state, first(cards)), cards & cards - 1
    return at(score(finish(state, policy, seed)), start.seat)


def _check_arguments(
    view: object, rules: object, playouts: Any, policy: object, seed: object
) -> None:
    if not isinstance(view, PassView):
        raise TypeError("view takes the view that `play` or `pass_cards` is given")
    if not isinstance(rules, Rules):
        raise TypeError("rules takes a Rules, which in a bot is self.rules")
    if not isinstance(policy, Policy):
        raise TypeError("policy takes a built-in policy, or a function with @sim.policy above it")
    if not hasattr(seed, "__index__"):
        raise TypeError("seed takes a whole number, such as self.rng.getrandbits(32)")
    if not hasattr(playouts, "__index__"):
        raise TypeError("playouts takes a whole number, such as 10_000")
    if not 1 <= playouts <= MAX_PLAYOUTS:
        raise ValueError(f"playouts must be from 1 to {MAX_PLAYOUTS:,}, not {playouts}")
