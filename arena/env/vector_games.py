"""Step many games at once in compiled code. Each game is a record of one array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena import sim
from arena.env.episode_options import EpisodeOptions, forfeit_total
from arena.hearts.deal_rules import BySeat, DealRules, is_game_over, place_of, points_in
from arena.hearts.rules import PASS_STEPS
from arena.sdk import encoding
from arena.stats.outcomes import score_of

Array = NDArray[Any]
Record = Any

GAME = np.dtype(
    [
        ("state", np.int64, sim.STATE_SIZE),
        ("totals", np.int64, 4),
        ("seed", np.int64),
        ("episode", np.int64),
        ("deal", np.int64),
        ("deal_seed", np.int64),
        ("direction", np.int64),
        ("charged", np.int64),
        ("plays", np.int8, 52),
        ("leaders", np.int8, 14),
        ("target_reached", np.bool_),
        ("over", np.bool_),
        ("forfeited", np.bool_),
    ],
    align=True,
)
_STEPS = tuple(PASS_STEPS[direction] for direction in encoding.DIRECTIONS)
_BLANK = np.array(encoding.BLANK)
_LEGAL = encoding.ENCODING["legal"].start


def pack_settings(options: EpisodeOptions, seat: int) -> Array:
    """Return the settings as an array of one record, which compiled code takes quickly."""
    rules = options.rules
    values: dict[str, Any] = {
        "rules": rules.for_deal(),
        "passing": [encoding.DIRECTIONS.index(direction) for direction in rules.passing],
        "target": rules.target,
        "play_on": rules.ties == "play_on",
        "max_deals": 1 if options.one_deal else rules.max_deals,
        "one_deal": options.one_deal,
        "by_points": options.by_points,
        "worst_deal": options.worst_deal,
        "seat": seat,
    }
    fields = [(name, np.int64, np.shape(value)) for name, value in values.items()]
    return np.array([tuple(values.values())], fields)


@sim.compiled
def step(
    games: Array, actions: Array, all_settings: Array,
    left: sim.Policy, across: sim.Policy, right: sim.Policy,
    observations: Array, masks: Array, rewards: Array, places: Array,
) -> None:  # fmt: skip
    """Take each game's action, or begin its next episode if it is over. Fill in the last four."""
    settings = all_settings[0]
    for number in range(len(games)):
        game, card = games[number], 1 << (actions[number] & 63)
        state, begins = sim.load(game.state), game.over
        game.forfeited = not begins and not card & sim.legal(state)
        if game.forfeited:
            game.over = True
        else:
            state = _advance(game, state, 0 if begins else card, settings, left, across, right)
            sim.save(state, game.state)
        for seat in range(4 if game.over else 0):
            places[number, seat] = _place(game, seat, settings.seat)
        rewards[number] = 0 if begins else _collect_reward(game, state, settings)
        _observe(game, state, settings.seat, observations[number])
        legal = 0 if game.over else sim.legal(state)
        for action in range(52):
            masks[number, action] = legal >> action & 1


def _advance(
    game: Record, state: sim.State, card: int, settings: Record,
    left: sim.Policy, across: sim.Policy, right: sim.Policy,
) -> sim.State:  # fmt: skip
    """Play the agent's card and go on to its next choice. With no card, begin an episode."""
    begins = not card
    is_chosen = not begins
    while is_chosen or begins or not game.over:
        if is_chosen:
            state, is_chosen = _play(game, state, card, settings), False
        elif game.over or sim.is_over(state):
            state = _begin_deal(game, settings)
        else:
            offset, card = state.seat - settings.seat & 3, sim.legal(state)
            if sim.count(card) > 1 and offset == 0:
                break
            if sim.count(card) > 1:
                turn = sim.turn_of(state, sim.random_number(game.deal_seed, state.move))
                card = left(turn) if offset == 1 else across(turn) if offset == 2 else right(turn)
            is_chosen = True
    return state


def _begin_deal(game: Record, settings: Record) -> sim.State:
    """Deal the next hands. If the game is over, they are the first of a new episode."""
    if game.over:
        game.episode, game.deal, game.charged = game.episode + 1, 0, 0
        game.target_reached = game.over = False
        for seat in range(4):
            game.totals[seat] = 0
    game.deal_seed = sim.random_number(sim.random_number(game.seed, game.episode), game.deal)
    # Pick the direction of a lone deal at random, since many trainers reseed every episode.
    turn = game.deal_seed if settings.one_deal else game.deal
    game.direction, game.deal = settings.passing[turn % len(settings.passing)], game.deal + 1
    r = settings.rules
    rules = DealRules(r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7])
    state = sim.deal(sim.random_hands(game.deal_seed), _STEPS[game.direction], rules, settings.seat)
    game.leaders[0] = state.seat
    return state


def _play(game: Record, state: sim.State, card: int, settings: Record) -> sim.State:
    """Play a card and record it. At the deal's end, add to the totals."""
    after = sim.play(state, card)
    if state.move >= 0:
        game.plays[state.move] = sim.index(card)
    if after.move >= 0 and after.move % 4 == 0:
        game.leaders[after.move // 4] = after.seat
    if sim.is_over(after):
        for seat, points in enumerate(sim.score(after)):
            game.totals[seat] += points
        totals = _totals(game)
        game.target_reached |= max(totals) >= settings.target
        decided = is_game_over(totals, game.target_reached, settings.play_on != 0)
        game.over = decided or game.deal == settings.max_deals
    return after


def _collect_reward(game: Record, state: sim.State, settings: Record) -> float:
    """Return the reward since the last call. Points are charged as they are taken."""
    seat = settings.seat
    if not settings.by_points:
        return score_of(_place(game, seat, seat)) if game.over else 0.0
    due = game.totals[seat]
    if game.forfeited:
        due = forfeit_total(due, settings.one_deal != 0, settings.target, settings.worst_deal)
    elif not game.over:
        due += points_in(sim.at(state.taken, seat), state.rules)
    charged, game.charged = game.charged, due
    return float(charged - due)


def _place(game: Record, seat: int, agent: int) -> float:
    totals = sim.with_added(_totals(game), agent, 10**9 * game.forfeited)
    return place_of(sim.at(totals, seat), totals)


def _totals(game: Record) -> BySeat:
    return game.totals[0], game.totals[1], game.totals[2], game.totals[3]


def _observe(game: Record, state: sim.State, seat: int, out: Any) -> None:
    for position in range(encoding.SIZE):
        out[position] = _BLANK[position]
    encoding.write_game(out, seat, game.direction, game.totals)
    hand, passed = sim.at(state.hands, seat), sim.at(state.passed, seat)
    if state.move < 0:
        encoding.write_pass(out, hand | passed, passed)
    else:
        received = sim.at(state.passed, seat - state.pass_step & 3)
        encoding.write_cards(out, hand, sim.legal(state), passed, received)
        broken = state.played & state.rules.breaking_cards != 0
        plays, points = game.plays[: state.move], sim.points_taken(state)
        encoding.write_tricks(out, seat, plays, game.leaders, broken, points)
    for action in range(52 if game.over else 0):
        out[_LEGAL + action] = 0
