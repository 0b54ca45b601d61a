"""Teaches the policy by self-play, in which shooters and defenders learn from each other.

The method is actor-critic. The critic sees all four hands before the pass and before each trick,
and a choice is judged by how the critic's forecast for its seat moved in the tricks that followed.
"""

import functools

import batches
import forecast
import net
import numpy as np
from batches import Deals, Options
from gradients import Layers, RecordingNet
from net import Array
from worlds import IGNORING

from arena import sim
from arena.sim.expert_network import BOLD, IGNORES_MOON
from arena.sim.network import WEIGHT_SCALE

POLICY = {
    "situation": (batches.SITUATION, 96),
    "mind": (96, 64),
    "card": (batches.CARD, 64),
    "judgement": (64, 32),
    "score": (32, 1),
}
CRITIC = {"table": (batches.TABLE, 256), "outlook": (256, 128), "forecast": (128, 4)}
DEALS = 256
# How much of a trick's error is credited to the trick before it: for the policy, and the forecast.
_POLICY_LAMBDA, _FORECAST_LAMBDA = 0.6, 0.7
# The probability, at each trick, that a seat that has taken all the points becomes bold.
_TURN_BOLD_CHANCE = 0.06


@functools.cache
def trained() -> RecordingNet:
    """Return the networks as they were last saved."""
    with np.load(net.WEIGHTS) as saved:
        layers = {name: saved[name].astype(np.float32) / WEIGHT_SCALE for name in saved}
    return RecordingNet(layers, {})


def _strength(holding: int, hearts: bool) -> int:
    ranks = [rank for rank in range(13) if holding >> rank & 1]
    honours = sum(max(0, rank - 7) for rank in ranks)
    if hearts:
        return 3 * honours // 2 - 3 * sum(rank < 8 for rank in ranks) * (len(ranks) < 6)
    return honours + 3 * max(0, len(ranks) - 4)


_STRENGTH = np.array([[_strength(n, hearts) for n in range(1 << 13)] for hearts in (False, True)])


def deal_hands(size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Deal hands, and choose the bold seats: the stronger the hand, the likelier."""
    hands = (1 << rng.random((size, 52)).argsort(axis=1)).reshape(size, 4, 13).sum(axis=2)
    holdings = hands[..., None] >> 13 * np.arange(4) & sim.CLUBS
    strength = _STRENGTH[[0, 0, 1, 0], holdings].sum(axis=2)
    return hands, strength > 17 + 20 * rng.random(hands.shape)


def begins_trick(deals: Deals, rng: np.random.Generator) -> bool:
    """Return whether a trick is about to begin. If so, a seat with all the points may turn bold."""
    if deals.move < 0 or deals.move % 4:
        return False
    holders = deals.details().holder[:, None] == np.arange(4)
    deals.styles |= BOLD * (holders & (rng.random(holders.shape) < _TURN_BOLD_CHANCE))
    return True


def sample_cards(options: Options, scores: Array, rng: np.random.Generator) -> Array:
    """Sample a card for each deal, at odds of e to the power of its score."""
    return options.best(scores - np.log(rng.standard_exponential(len(scores)) + 1e-20))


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
        self._tables.append(deals.table_features(step))
        self._leaders.append(deals.details().seat)

    def learn(self, reward: Array, trace_decay: float) -> Array:
        """Add the critic's gradient, and return the advantages by stage, deal and seat."""
        net = self._net
        seen = net.rectified("outlook", net.rectified("table", np.concatenate(self._tables)))
        by_place = forecast.POINTS_PER_UNIT * net.linear("forecast", seen).reshape(
            self.stages, -1, 4
        )
        leaders = np.array(self._leaders)[:, :, None]
        forecasts = np.take_along_axis(by_place, np.arange(4) - leaders & 3, 2)
        gains = np.diff(forecasts, axis=0, append=reward[None]).astype(np.float32)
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
        self._choices: list[tuple[RecordingNet, Options, int, Array, Array, Array]] = []

    def play(self, pass_step: int) -> Deals:
        hands, bold = deal_hands(DEALS, self._rng)
        self._critic.observe(Deals(hands, bold, 0), pass_step)
        deals = Deals(hands, bold, pass_step)
        while deals.move < 52:
            if begins_trick(deals, self._rng) and deals.move < 48:
                self._critic.observe(deals)
            options = deals.options()
            is_forced = not len(options.choosing)
            deals.play(options.legal if is_forced else self._choose(options, deals.details().seat))
        return deals

    def learn(self, reward: Array, temperature: float) -> float:
        """Add the gradient; return the advantages' SD. `temperature`: entropy bonus, in points."""
        gains = self._critic.learn(reward, _POLICY_LAMBDA)
        for recorder, options, stage, seats, error, spread in self._choices:
            gain = gains[stage, options.choosing, seats.take(options.choosing)]
            grad = error * gain.take(options.deal) + temperature * spread
            backpropagate_policy(recorder, options, grad)
        return float(gains.std())

    def _choose(self, options: Options, seats: Array) -> Array:
        recorder = RecordingNet(self._layers, self.gradient)
        scores = options.scores(recorder)
        scores -= np.maximum.reduceat(scores, options.first).take(options.deal)
        odds = np.exp(scores.clip(-30))
        chances = odds / np.add.reduceat(odds, options.first).take(options.deal)
        cards = sample_cards(options, scores, self._rng)
        error = (options.card == cards.take(options.choosing).take(options.deal)) - chances
        mean = np.add.reduceat(chances * scores, options.first).take(options.deal)
        stage = self._critic.stages - 1
        self._choices.append((recorder, options, stage, seats, error, chances * (mean - scores)))
        return cards


def backpropagate_policy(recorder: RecordingNet, options: Options, grad: Array) -> None:
    """Backpropagate `grad`, the gradient on the scores that `recorder` just gave `options`."""
    on_cards = recorder.backward(grad[:, None], "score", "judgement", "card")
    recorder.backward(_by_deal(on_cards, options), "mind", "situation")


def _by_deal(rows: Array, options: Options) -> Array:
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
    deals = batch.play(seed % 4)
    end, bold = deals.details(), deals.styles & BOLD != 0
    points, shot = end.score, end.taken == 26
    # Add a large moon bonus early in training, since moons are otherwise too rare to learn.
    bonus = max(0, 1 - 3 * progress)
    reward = (
        points.mean(axis=1, keepdims=True)
        - points
        + shot * np.where(bold, 16 + 44 * bonus, 16 * bonus)
    )
    noise = batch.learn(reward, 0.07 + 0.18 * (1 - progress) ** 2)
    figures = {"bold": bold.mean(), "moons of the bold": shot[bold].mean()}
    return batch.gradient, figures | {"of the others": shot[~bold].mean(), "noise": noise}


def forecast_gradient(
    layers: Layers, seed: int, progress: float
) -> tuple[Layers, dict[str, float]]:
    """Return the critic's gradient on playouts of the finished policy, with no moon bonus."""
    rng = np.random.default_rng([seed, 2])
    gradient = {name: np.zeros_like(layer) for name, layer in layers.items()}
    critic, deals = Critic(layers, gradient), Deals(*deal_hands(2 * DEALS, rng), seed % 4)
    deals.styles |= IGNORES_MOON * (rng.random(deals.styles.shape) < IGNORING)
    while deals.move < 52:
        if begins_trick(deals, rng) and 8 <= deals.move < 48:
            critic.observe(deals)
        options, temperature = deals.options(), 3 if deals.move < 8 else 0.1
        deals.play(sample_cards(options, options.scores(trained()) / temperature, rng))
    points = deals.details().score
    gains = critic.learn(points.mean(axis=1, keepdims=True) - points, _FORECAST_LAMBDA)
    return gradient, {"noise": float(gains.std())}
