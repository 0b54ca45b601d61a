"""Teaches the policy by self-play, in which shooters and defenders learn from each other.

The method is actor-critic. The critic sees all four hands before the pass and before each trick,
and a choice is judged by how the critic's forecast for its seat moved in the tricks that followed.
"""

import functools
from collections.abc import Callable, Iterator

import forecast
import net
import numpy as np
import policy
from deals import BITS, ONE, STEPS, Array, Deals, Sets, suits_of
from gradients import Layers, RecordingNet
from worlds import IGNORES_MOON

from arena.sdk import Rules

POLICY = {
    "situation": (107, 96),
    "mind": (96, 64),
    "card": (51, 64),
    "judgement": (64, 32),
    "score": (32, 1),
}
CRITIC = {"table": (294, 256), "outlook": (256, 128), "forecast": (128, 4)}
DEALS = 256
# How much of a trick's error is credited to the trick before it: for the policy, and the forecast.
_POLICY_LAMBDA, _FORECAST_LAMBDA = 0.6, 0.7
# The probability, at each trick, that a seat that has taken all the points becomes bold.
_TURN_BOLD_CHANCE = 0.06
_DECK = ONE << BITS.astype(np.uint64)

trained = functools.cache(net.load)
Chooser = Callable[[policy.Options, Array], Sets]


def _strength(holding: int, hearts: bool) -> int:
    ranks = [rank for rank in range(13) if holding >> rank & 1]
    honours = sum(max(0, rank - 7) for rank in ranks)
    if hearts:
        return 3 * honours // 2 - 3 * sum(rank < 8 for rank in ranks) * (len(ranks) < 6)
    return honours + 3 * max(0, len(ranks) - 4)


_STRENGTH = np.array([[_strength(n, hearts) for n in range(1 << 13)] for hearts in (False, True)])


def deal_hands(size: int, rng: np.random.Generator) -> tuple[Sets, Array]:
    """Deal hands by seat, and choose the bold seats: the stronger the hand, the likelier."""
    hands = _DECK[rng.random((52, size)).argsort(axis=0)].reshape(4, 13, size).sum(axis=1)
    strength = _STRENGTH[[0, 0, 1, 0], suits_of(hands).reshape(4, size, 4)].sum(axis=2)
    return hands, strength > 17 + 20 * rng.random(hands.shape)


def passes_of(hands: Sets, bold: Array, direction: str, choose: Chooser) -> Sets:
    passes, seats = np.zeros(hands.size, np.uint64), np.arange(4).repeat(hands.shape[1])
    for _ in range(0 if direction == "hold" else 3):
        seen = policy.to_pass(hands.ravel(), passes, bold.ravel(), direction)
        passes |= choose(seen.options(), seats)
    return passes.reshape(4, -1)


def tricks(deals: Deals, rng: np.random.Generator) -> Iterator[None]:
    """Yield before each trick, for the caller to play it. A seat may have turned bold."""
    while deals.move < 52:
        holders = deals.holder == np.arange(4)[:, None]
        deals.bold = deals.bold | holders & (rng.random(holders.shape) < _TURN_BOLD_CHANCE)
        yield


def sample_cards(options: policy.Options, scores: Array, rng: np.random.Generator) -> Sets:
    """Sample a card for each deal, at odds of e to the power of its score."""
    return options.best(1000 * (scores - np.log(rng.standard_exponential(len(scores)) + 1e-20)))


class Critic:
    """The value network, with its observations of one batch of deals."""

    def __init__(self, layers: Layers, gradient: Layers) -> None:
        self._net = RecordingNet(layers, gradient)
        self._tables: list[Array] = []
        self._leaders: list[Array] = []

    @property
    def stages(self) -> int:
        return len(self._tables)

    def observe(self, deals: Deals, step: int = 0) -> None:
        self._tables.append(forecast.table_features(deals, step))
        self._leaders.append(deals.leader)

    def learn(self, reward: Array, trace_decay: float) -> Array:
        """Add the critic's gradient, and return the advantages by stage, deal and seat."""
        by_place = forecast.margins(np.concatenate(self._tables), self._net).reshape(
            self.stages, -1, 4
        )
        leaders = np.array(self._leaders)[:, :, None]
        forecasts = np.take_along_axis(by_place, np.arange(4) - leaders & 3, 2)
        gains = np.diff(forecasts, axis=0, append=reward.T[None]).astype(np.float32)
        for stage in reversed(range(len(gains) - 1)):
            gains[stage] += trace_decay * gains[stage + 1]
        errors = np.take_along_axis(gains, np.arange(4) + leaders & 3, 2).reshape(-1, 4)
        self._net.backward(errors, "forecast", "outlook", "table")
        return gains


class Batch:
    """One batch of deals, and the gradient that it gives."""

    def __init__(self, layers: Layers, rng: np.random.Generator) -> None:
        self.gradient = {name: np.zeros_like(layer) for name, layer in layers.items()}
        self._layers, self._rng = layers, rng
        self._critic = Critic(layers, self.gradient)
        self._choices: list[tuple[RecordingNet, policy.Options, int, Array, Array, Array]] = []

    def play(self, direction: str) -> tuple[Array, Array, Array]:
        """Play the deals, and return points, moons and boldness, by seat and deal."""
        hands, bold = deal_hands(DEALS, self._rng)
        self._critic.observe(Deals(hands, bold, Rules()), STEPS[direction])
        passes = passes_of(hands, bold, direction, self._choose)
        deals = Deals.after_pass(hands, passes, direction, bold, Rules())
        for _ in tricks(deals, self._rng):
            if deals.move < 48:
                self._critic.observe(deals)
            for _ in range(4):
                cards = deals.distinct()
                if 0 < deals.move < 48:
                    cards = self._choose(policy.to_play(deals, cards).options(), deals.turn)
                deals.play(cards)
        return *deals.result(), deals.by_seat(deals.bold)

    def learn(self, reward: Array, temperature: float) -> float:
        """Add the gradient; return the advantages' SD. `temperature`: entropy bonus, in points."""
        gains = self._critic.learn(reward, _POLICY_LAMBDA)
        for recorder, options, stage, seats, error, spread in self._choices:
            gain = gains[stage, options.choosing % DEALS, seats.take(options.choosing)]
            grad = error * gain.take(options.deal) + temperature * spread
            backpropagate_policy(recorder, options, grad)
        return float(gains.std())

    def _choose(self, options: policy.Options, seats: Array) -> Sets:
        recorder = RecordingNet(self._layers, self.gradient)
        scores = options.scores(recorder)
        scores -= np.maximum.reduceat(scores, options.first).take(options.deal)
        odds = np.exp(scores.clip(-30))
        chances = odds / np.add.reduceat(odds, options.first).take(options.deal)
        cards = sample_cards(options, scores, self._rng)
        bits = np.bitwise_count(cards.take(options.choosing) - ONE)
        error = (options.bit == bits.take(options.deal)) - chances
        mean = np.add.reduceat(chances * scores, options.first).take(options.deal)
        stage = self._critic.stages - 1
        self._choices.append((recorder, options, stage, seats, error, chances * (mean - scores)))
        return cards


def backpropagate_policy(recorder: RecordingNet, options: policy.Options, grad: Array) -> None:
    """Backpropagate `grad`, the gradient on the scores that `recorder` just gave `options`."""
    on_cards = recorder.backward(grad[:, None], "score", "judgement", "card")
    recorder.backward(_by_deal(on_cards, options), "mind", "situation")


def _by_deal(rows: Array, options: policy.Options) -> Array:
    """Add up each deal's rows. `reduceat` would take several times as long."""
    sums: Array = rows.take(options.first, axis=0)
    sizes = np.diff(options.first, append=len(rows))
    for nth in range(1, sizes.max(initial=0)):
        longer = np.flatnonzero(sizes > nth)
        sums[longer] += rows.take(options.first.take(longer) + nth, axis=0)
    return sums


def batch_gradient(layers: Layers, seed: int, progress: float) -> tuple[Layers, dict[str, float]]:
    """Return a gradient and figures to log. `progress` runs from 0 to 1 over the training."""
    batch = Batch(layers, np.random.default_rng(seed))
    points, shot, bold = batch.play(list(STEPS)[seed % 4])
    # Add a large moon bonus early in training, since moons are otherwise too rare to learn.
    bonus = max(0, 1 - 3 * progress)
    reward = points.mean(axis=0) - points + shot * np.where(bold, 16 + 44 * bonus, 16 * bonus)
    noise = batch.learn(reward, 0.07 + 0.18 * (1 - progress) ** 2)
    figures = {"bold": bold.mean(), "moons of the bold": shot[bold].mean()}
    return batch.gradient, figures | {"of the others": shot[~bold].mean(), "noise": noise}


def forecast_gradient(
    layers: Layers, seed: int, progress: float
) -> tuple[Layers, dict[str, float]]:
    """Return the critic's gradient on playouts of the finished policy, with no moon bonus."""
    rng, direction = np.random.default_rng([seed, 2]), list(STEPS)[seed % 4]
    gradient = {name: np.zeros_like(layer) for name, layer in layers.items()}
    critic = Critic(layers, gradient)

    def choose(options: policy.Options, temperature: float) -> Sets:
        return sample_cards(options, options.scores(trained()) / (temperature * net.UNIT), rng)

    hands, bold = deal_hands(2 * DEALS, rng)
    passes = passes_of(hands, bold, direction, lambda options, _: choose(options, 3))
    deals = Deals.after_pass(hands, passes, direction, bold, Rules())
    deals.ignores_moon = rng.random(hands.shape) < IGNORES_MOON
    for _ in tricks(deals, rng):
        if 8 <= deals.move < 48:
            critic.observe(deals)
        for _ in range(4):
            options = policy.to_play(deals, deals.distinct()).options()
            deals.play(choose(options, 3 if deals.move < 8 else 0.1))
    points = deals.result()[0]
    return gradient, {
        "noise": float(critic.learn(points.mean(axis=0) - points, _FORECAST_LAMBDA).std())
    }
