"""Build views from cards written as text."""

import itertools
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from arena.common.text import count, join_words, one_line
from arena.config.api_arguments import check_arguments
from arena.config.loading import load_rules
from arena.config.value_reader import normalize_keyword
from arena.hearts.cards import BITS, NAMES, NUMBERS, POINT_CARDS, QUEEN_OF_SPADES, mask_of, names_of
from arena.hearts.player import Message
from arena.hearts.rules import ALL_POINTS, PASS_STEPS, Rules
from arena.sdk import HiddenHands, PassView, PlayView
from arena.testing import history_search
from arena.testing.position_spec import (
    Cards,
    PlayedTrick,
    PositionError,
    PositionSpec,
    read_cards,
    read_tricks,
    read_voids,
    winning_index,
)
from arena.testing.position_validation import find_error

_MAX_SWAPS = 50_000


@check_arguments
def passing(
    hand: object,
    *,
    seat: int = 0,
    direction: str | None = None,
    deal: int | None = None,
    totals: Sequence[int] | None = None,
    rules: object = None,
) -> PassView:
    """Return the view of a seat that is to pass three of these 13 cards."""
    cards = read_cards(hand, "hand")
    if len(cards) != 13:
        raise PositionError(f"A hand to pass from has 13 cards, and this one has {len(cards)}.")
    game_fields = _game_fields(load_rules(rules), seat, direction, deal, totals, needs_pass=True)
    if game_fields["direction"] == "hold":
        raise PositionError("This deal has no pass. Give another direction, deal or rules.")
    return PassView({"type": "pass", **game_fields, "hand": names_of(mask_of(cards))})


@check_arguments
def position(
    hand: object,
    trick: object = "",
    tricks: object = (),
    *,
    seat: int = 0,
    gone: object = "",
    unseen: object = "",
    voids: Mapping[int, Cards] | None = None,
    points: Sequence[int] | None = None,
    hearts_broken: object = None,
    passed: object = "",
    received: object = "",
    direction: str | None = None,
    deal: int | None = None,
    totals: Sequence[int] | None = None,
    rules: object = None,
) -> PlayView:
    """Return the view of a seat that holds `hand` and is to play to `trick`, as in `"2S KS"`.

    `tricks` are the latest finished ones, or the first if they start with 2C. Any others are made
    up, to fit the rules and the other arguments. docs/testing.md explains each.
    """
    held, table = read_cards(hand, "hand"), read_cards(trick, "trick")
    finished = read_tricks(tricks)
    _check_sizes(held, table, finished)
    if hearts_broken not in (None, False, True):
        raise PositionError("hearts_broken takes True, False or None.")
    named = {"passed": passed, "received": received, "gone": gone, "unseen": unseen}
    masks = {name: mask_of(read_cards(cards, name)) for name, cards in named.items()}
    house_rules, needs_pass = load_rules(rules), bool(masks["passed"] | masks["received"])
    game_fields = _game_fields(house_rules, seat, direction, deal, totals, needs_pass)
    specs = [
        PositionSpec(
            house_rules,
            seat,
            mask_of(held),
            played,
            game_fields["direction"],
            points=None if points is None else _by_seat(points, "points"),
            voids=read_voids(voids or {}),
            hearts_broken=None if hearts_broken is None else bool(hearts_broken),
            **masks,
        )
        for played in _assign_leaders(seat, 13 - len(held), table, finished)
    ]
    return PlayView({"type": "play", **game_fields, **_complete(specs)})


def _check_sizes(hand: list[int], trick: list[int], tricks: list[list[int]]) -> None:
    if not 0 < len(hand) <= 13:
        raise PositionError(f"A hand has 1 to 13 cards, and this one has {len(hand)}.")
    if len(trick) > 3:
        raise PositionError(
            f"trick has {len(trick)} cards, and at most 3 are played before this seat's. A "
            "finished trick goes in `tricks`."
        )
    if len(hand) + len(tricks) > 13:
        raise PositionError(
            f"After {count(len(tricks), 'trick')} a hand has {count(13 - len(tricks), 'card')}, "
            f"and this one has {len(hand)}. Give only the cards that it still holds."
        )


def _game_fields(
    rules: Rules, seat: int, direction: str | None, deal: int | None,
    totals: Sequence[int] | None, needs_pass: bool,
) -> Message:  # fmt: skip
    """Return the seat, deal, direction and totals. Missing values are inferred from the rest."""
    if seat not in range(4):
        raise PositionError(f"seat must be from 0 to 3, not {seat}.")
    if deal is not None and not 1 <= deal <= rules.max_deals:
        raise PositionError(f"deal must be from 1 to {rules.max_deals}, not {deal}.")
    wanted = None if direction is None else normalize_keyword(direction)
    directions = [each for each in PASS_STEPS if each in rules.passing]
    if direction is not None and wanted not in directions:
        raise PositionError(
            f"direction must be one of {', '.join(directions)}, not `{one_line(direction, 40)}`."
        )
    given = None if totals is None else _by_seat(totals, "totals")
    if deal is None:
        likely = max(2, round(sum(given) / ALL_POINTS) + 1) if given and any(given) else 1
        suitable = {wanted} if wanted else {*directions} - {"hold"}
        later = range(likely, likely + len(rules.passing)) if direction or needs_pass else ()
        deal = next((n for n in later if rules.direction(n) in suitable), likely)
    elif direction is not None and wanted != rules.direction(deal):
        raise PositionError(
            f"In deal {deal} the direction is {rules.direction(deal)}. Leave out one of the two."
        )
    if deal > rules.max_deals:
        raise PositionError(f"That takes {deal} deals, and max_deals is {rules.max_deals}.")
    so_far = ALL_POINTS * (deal - 1)
    given = given or [min((so_far + n) // 4, rules.target - 1) for n in range(4)]
    if deal == 1 and any(given):
        raise PositionError("All totals are 0 in deal 1. Leave `deal` out, or give a later one.")
    # Under other rules a tie prolongs a game, and totals may then fall.
    if max(given) >= rules.target and rules.ties == "share":
        raise PositionError(f"With a total of {max(given)}, a game to {rules.target} is over.")
    return {"seat": seat, "deal": deal, "direction": rules.direction(deal), "totals": given}


def _by_seat(numbers: Sequence[int], what: str) -> list[int]:
    if len(numbers) != 4 or max(map(abs, numbers)) > 10**7:
        raise PositionError(
            f"{what} takes a number for each of the four seats, as in [0, 5, 0, 1]."
        )
    return list(numbers)


def _assign_leaders(
    seat: int, finished: int, table: list[int], tricks: list[list[int]]
) -> Iterator[dict[int, PlayedTrick]]:
    """Yield each possible assignment of leaders to the tricks.

    Each leader won the previous trick, so there are several assignments only if generated tricks
    come between the given tricks and the current trick.
    """
    now = {finished: PlayedTrick((seat - len(table)) % 4, table)}
    if tricks and tricks[0][0] == NUMBERS["2C"] and len(tricks) < finished:
        for first in range(seat, seat + 4):
            leaders = itertools.accumulate(map(winning_index, tricks), initial=first)
            yield {n: PlayedTrick(next(leaders) % 4, cards) for n, cards in enumerate(tricks)} | now
        return
    for number, cards in zip(range(finished - 1, -1, -1), reversed(tricks), strict=False):
        now[number] = PlayedTrick((now[number + 1].leader - winning_index(cards)) % 4, cards)
    yield now


def _complete(specs: list[PositionSpec]) -> Message:
    """Return the fields of a play request, for the first of these specs that a game can reach."""
    errors = [*map(find_error, specs)]
    if all(errors):
        # Report the error of the spec that passed the most checks: it was probably intended.
        raise PositionError(max(filter(None, errors), key=lambda each: each[0])[1])
    valid = [each for each, error in zip(specs, errors, strict=True) if not error]
    tries = [(spec, _MAX_SWAPS // len(valid)) for spec in valid]
    # First try to keep the queen of spades unplayed, if the arguments allow that.
    first = valid[0]
    queen_out = replace(first, unseen=first.unseen | QUEEN_OF_SPADES)
    may_be_out = first.missing and max(first.points or [0]) < 13 and first != queen_out
    if may_be_out and not find_error(queen_out):
        tries.insert(0, (queen_out, _MAX_SWAPS // 5))
    for spec, swaps in tries:
        grid, fit = history_search.search(spec, swaps) if spec.missing else _deal_hands(spec)
        if not fit.violations:
            return _play_fields(spec, grid, fit)
    unmet = join_words(list(fit.violations))
    if not specs[0].missing:
        raise PositionError(f"The tricks are all given, and {unmet} says otherwise. Leave it out.")
    raise PositionError(
        f"No earlier tricks were found that lead here and agree with {unmet}. There may be none. "
        "Ask for less, or give a longer or a shorter hand."
    )


def _deal_hands(spec: PositionSpec) -> tuple[history_search.Grid, history_search.Fit]:
    """Deal the other seats' hands, which are the only unknowns when every trick is given."""
    *finished, table = (
        {"leader": trick.leader, "cards": [NAMES[card] for card in trick.cards]}
        for _, trick in sorted(spec.tricks.items())
    )
    seen = {"seat": spec.seat, "hand": names_of(spec.hand), "direction": spec.direction}
    seen |= {"passed": names_of(spec.passed), "tricks": finished}
    view = PlayView(seen | {"leader": table["leader"], "trick": table["cards"]})
    hidden = HiddenHands(view, spec.rules)
    if not hidden.count:
        raise PositionError(
            f"The other three can't hold {' '.join(view.unseen)} between them, given the suits "
            "that they have failed to follow and the other cards that they chose not to play."
        )
    grid = history_search.initial_grid(spec)
    for row, hand in zip(grid, hidden.sample(random.Random(0)), strict=True):
        row[13 - len(hand) :] = [NUMBERS[card] for card in hand]
    return grid, history_search.evaluate(spec, grid)


def _play_fields(spec: PositionSpec, grid: history_search.Grid, fit: history_search.Fit) -> Message:
    deal, finished = fit.deal, spec.finished
    plays = [NAMES[card] for card in deal.plays]
    tricks = [
        {
            "leader": (winner - winning_index(deal.plays[4 * n : 4 * n + 4])) % 4,
            "cards": plays[4 * n : 4 * n + 4],
            "winner": winner,
        }
        for n, winner in enumerate(deal.winners)
    ]

    def whole_pass(given: int, row: list[int]) -> list[str]:
        """Complete a pass with the least informative cards: played cards first, then low cards."""
        ranked = sorted(
            row, key=lambda c: (c not in deal.plays, bool(BITS[c] & POINT_CARDS), c % 13)
        )
        more = [card for card in ranked if not given & BITS[card]][: 3 - given.bit_count()]
        return [] if spec.direction == "hold" else names_of(given | mask_of(more))

    return {
        "hand": names_of(spec.hand),
        "legal": names_of(deal.legal()),
        "leader": deal.leader,
        "trick": plays[4 * finished :],
        "tricks": tricks,
        "passed": whole_pass(spec.passed, grid[spec.receiver]),
        "received": whole_pass(spec.received, grid[spec.seat]),
        "hearts_broken": deal.broken,
        "points": deal.points,
    }
