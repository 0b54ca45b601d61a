"""Explain why a position is impossible, in the cases that can be detected without a search."""

import itertools
from collections.abc import Iterator

from arena.common.text import count
from arena.hearts.cards import (
    BITS,
    HEARTS,
    NAMES,
    POINT_CARDS,
    QUEEN_OF_SPADES,
    SUIT_MASKS,
    SUIT_WORDS,
    TWO_OF_CLUBS,
    mask_of,
)
from arena.hearts.deal import Deal
from arena.hearts.rules import ALL_POINTS
from arena.sdk import points
from arena.sdk.hidden import excluded_cards
from arena.testing.position_spec import PositionSpec, card_text, winning_index


def find_error(spec: PositionSpec) -> tuple[int, str] | None:
    """Return the number of checks passed and the first error, or None if there is no error."""
    checks = (
        _check_duplicates,
        _check_opening,
        _check_plays,
        _check_pass,
        _check_card_counts,
        _check_voids,
        _check_hearts,
        _check_points,
    )
    return next(((n, text) for n, check in enumerate(checks) for text in check(spec)), None)


def _check_duplicates(spec: PositionSpec) -> Iterator[str]:
    places = {"hand": spec.hand, "unseen": spec.unseen}
    for number, trick in spec.tricks.items():
        places[_trick_label(spec, number)] = mask_of(trick.cards)
    pairs = [*itertools.combinations(places.items(), 2)]
    pairs += [(("gone", spec.gone), (name, places[name])) for name in ("hand", "unseen")]
    pairs += [(("passed", spec.passed), ("hand", spec.hand))]
    for name, cards in ("passed", spec.passed), ("unseen", spec.unseen):
        pairs += [(("received", spec.received), (name, cards))]
    for (one, these), (other, those) in pairs:
        if both := these & those:
            yield f"{card_text(both)} can't be both in {one} and in {other}."


def _check_opening(spec: PositionSpec) -> Iterator[str]:
    first = spec.tricks.get(0)
    later = mask_of(card for n, trick in spec.tricks.items() if n for card in trick.cards)
    still_there = (spec.hand | spec.unseen | later) & TWO_OF_CLUBS
    if spec.finished and still_there and not spec.rules.lead_any_club:
        yield (
            f"With {count(13 - spec.finished, 'card')} in hand this is trick "
            f"{spec.finished + 1}, and 2C went in trick 1, which it opens. Use another club."
        )
    if first and not first.cards and not spec.hand & TWO_OF_CLUBS:
        yield "Whoever has 2C leads the first trick. Put 2C in the hand, or start `trick` with it."
    for seat, known in enumerate(_known_cards(spec, 0)):
        if first and known & TWO_OF_CLUBS and seat != first.leader:
            yield f"{_seat_label(spec, seat)} has 2C, and so would have led the first trick."


def _check_plays(spec: PositionSpec) -> Iterator[str]:
    deal = Deal([TWO_OF_CLUBS, 0, 0, 0], spec.rules)
    for number, trick in sorted(spec.tricks.items()):
        if number - 1 in spec.missing:
            # A trick that is made up may have broken hearts.
            deal.broken |= spec.hearts_broken is not False
            deal.winners.append(trick.leader)
        deal.turn = deal.leader = trick.leader
        known = _known_cards(spec, number)
        earlier = mask_of(c for n, each in spec.tricks.items() if n < number for c in each.cards)
        for seat, card in trick.plays:
            who, where = _seat_label(spec, seat), _trick_label(spec, number)
            start = f"{who} can't have played {NAMES[card]} in {where}"
            deal.hands[seat] = known[seat]
            if not deal.legal() & BITS[card]:
                instead = deal.legal() & known[seat]
                held = f" It had {card_text(instead)} then." if instead else ""
                yield f"{start}: {_rule(deal, card)}.{held}"
            barred = excluded_cards(deal, card)
            elsewhere = earlier | (sum(known) & ~known[seat])
            if 52 - (barred | elsewhere).bit_count() < 13 - number:
                deal.hands[seat] = BITS[card] | (barred & ~deal.led or barred)
                yield f"{start}: {_rule(deal, card)}, and it must have had a card that was allowed."
            deal.play(card)


def _rule(deal: Deal, card: int) -> str:
    return deal.why_illegal(card).replace("you must", "it must")


def _check_pass(spec: PositionSpec) -> Iterator[str]:
    for name, cards, holder in (
        ("passed", spec.passed, spec.receiver),
        ("received", spec.received, spec.seat),
    ):
        if cards.bit_count() > 3:
            yield f"A pass is three cards, and {name} has {cards.bit_count()}."
        if cards and spec.direction == "hold":
            yield f"This deal has no pass, so nothing was {name}. Give another direction or deal."
        for seat, card in (play for trick in spec.tricks.values() for play in trick.plays):
            if cards & BITS[card] and seat != holder:
                yield (
                    f"{NAMES[card]} is in {name}, and the pass went {spec.direction}, so seat "
                    f"{holder} had it. But seat {seat} played it."
                )
    if (lost := spec.received & ~spec.hand & ~spec.played).bit_count() > len(spec.missing):
        yield f"{card_text(lost)} of received is not in the hand, and this seat has not played it."


def _check_card_counts(spec: PositionSpec) -> Iterator[str]:
    made_up = 4 * len(spec.missing)
    hidden = 52 - (spec.hand | spec.played).bit_count() - made_up
    if (unplaced := spec.gone & ~spec.played).bit_count() > made_up:
        yield (
            f"gone has {card_text(unplaced)}, but with this hand only {count(made_up, 'card')} "
            "can have been played beside those in `tricks` and `trick`."
        )
    if spec.unseen.bit_count() > hidden:
        yield f"unseen has {spec.unseen.bit_count()} cards, and the other three hold {hidden}."


def _check_voids(spec: PositionSpec) -> Iterator[str]:
    known = _known_cards(spec, spec.finished)
    for seat, suits in spec.voids.items():
        if len(suits) == 4:
            yield f"voids gives seat {seat} no suit at all."
        for suit in suits:
            if held := card_text(known[seat] & SUIT_MASKS[suit] & ~spec.played):
                yield f"voids gives seat {seat} no {SUIT_WORDS[suit]}, and it holds {held}."
    for suit, mask in enumerate(SUIT_MASKS):
        void_seats = {seat for seat, suits in spec.voids.items() if suit in suits}
        for trick in spec.tricks.values():
            if trick.cards and mask & BITS[trick.cards[0]]:
                shown = {seat for seat, card in trick.plays if not mask & BITS[card]}
                for seat in spec.voids.keys() & shown - void_seats:
                    yield f"Seat {seat} has failed to follow {SUIT_WORDS[suit]}. Add that to voids."
                void_seats |= shown
        out = card_text(mask & (spec.unseen if spec.missing else ~spec.hand & ~spec.played))
        if out and void_seats | {spec.seat} == {0, 1, 2, 3}:
            yield f"The other three have no {SUIT_WORDS[suit]}, so nobody can hold {out}."


def _check_hearts(spec: PositionSpec) -> Iterator[str]:
    breaking = spec.rules.for_deal().breaking_cards
    played = (spec.played | spec.gone) & breaking
    if spec.hearts_broken is False and played:
        yield f"hearts_broken is False, but {card_text(played)} has been played."
    spare = 52 - (spec.hand | spec.played | spec.unseen | breaking).bit_count()
    if spec.hearts_broken is False and spare < 4 * len(spec.missing):
        yield (
            f"hearts_broken is False, but a hand of {13 - spec.finished} means that "
            f"{spec.finished} tricks are over, and there are too few other cards for those. Give "
            "a longer hand."
        )
    could_be = bool(spec.missing) and breaking & ~spec.hand & ~spec.unseen
    if spec.hearts_broken and not (played or could_be):
        yield "hearts_broken is True, but no heart can have been played yet."


def _check_points(spec: PositionSpec) -> Iterator[str]:
    if spec.points is None or spec.rules.jack_of_diamonds:
        return
    if min(spec.points) < 0:
        yield "By these rules no card is worth less than 0, so points can't be either."
    if sum(spec.points) > ALL_POINTS:
        yield f"A deal has only {ALL_POINTS} points. Those of earlier deals go in `totals`."
    owed = list(spec.points)
    for trick in spec.tricks.values():
        if len(trick.cards) == 4:
            worth = sum(points(NAMES[card]) for card in trick.cards)
            owed[(trick.leader + winning_index(trick.cards)) % 4] -= worth
    if min(owed) < 0:
        seat = owed.index(min(owed))
        yield f"points gives seat {seat} {spec.points[seat]}, and it has taken more than that."
    free, breaking = ~(spec.hand | spec.played | spec.unseen), spec.rules.for_deal().breaking_cards
    others = (sum(SUIT_MASKS) & free & ~POINT_CARDS).bit_count()

    def fits(queens: int) -> bool:
        hearts, room = sum(owed) - 13 * queens, 4 * len(spec.missing) - queens
        fewest = max((HEARTS & free & spec.gone).bit_count(), room - others)
        breaks = hearts > 0 or bool(queens and breaking & QUEEN_OF_SPADES)
        if spec.hearts_broken not in (None, breaks or bool(spec.played & breaking)):
            return False
        return fewest <= hearts <= min((HEARTS & free).bit_count(), room)

    with_queen = free & QUEEN_OF_SPADES and max(owed) >= 13 and fits(1)
    without = fits(0) and not spec.gone & free & QUEEN_OF_SPADES
    if spec.missing and not (with_queen or without):
        broken = "" if spec.hearts_broken is None else f", with hearts_broken {spec.hearts_broken}"
        yield (
            f"points {spec.points} can't be made of the hearts and the queen that can have been "
            f"taken by now{broken}. A heart is 1, and QS is 13."
        )


def _known_cards(spec: PositionSpec, number: int) -> list[int]:
    """Return the cards that each seat must have held as this trick began."""
    known = [0, 0, 0, 0]
    known[spec.seat] = spec.hand
    known[spec.receiver] |= spec.passed & (spec.unseen if spec.missing else ~spec.played)
    for later, trick in spec.tricks.items():
        for seat, card in trick.plays if later >= number else ():
            known[seat] |= BITS[card]
    return known


def _trick_label(spec: PositionSpec, number: int) -> str:
    given = sorted(spec.tricks)
    return "trick" if number == spec.finished else f"tricks[{given.index(number)}]"


def _seat_label(spec: PositionSpec, seat: int) -> str:
    return f"Seat {seat} (the bot's own)" if seat == spec.seat else f"Seat {seat}"
