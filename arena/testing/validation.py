"""Says why no game reaches a position, wherever that follows from what the author has written."""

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
from arena.hearts.rules import ALL_POINTS, breakers
from arena.sdk import points
from arena.sdk.hidden import ruled_out
from arena.testing.position_spec import Facts, spelt, winning_place


def objection(facts: Facts) -> tuple[int, str] | None:
    """The first, after the number of checks that it has passed."""
    checks = _two_places, _opening, _plays, _pass, _room, _voids, _hearts, _points
    return next(((n, text) for n, check in enumerate(checks) for text in check(facts)), None)


def _two_places(facts: Facts) -> Iterator[str]:
    places = {"hand": facts.hand, "unseen": facts.unseen}
    for number, trick in facts.tricks.items():
        places[_called(facts, number)] = mask_of(trick.cards)
    pairs = [*itertools.combinations(places.items(), 2)]
    pairs += [(("gone", facts.gone), (name, places[name])) for name in ("hand", "unseen")]
    pairs += [(("passed", facts.passed), ("hand", facts.hand))]
    for name, cards in ("passed", facts.passed), ("unseen", facts.unseen):
        pairs += [(("received", facts.received), (name, cards))]
    for (one, these), (other, those) in pairs:
        if both := these & those:
            yield f"{spelt(both)} can't be both in {one} and in {other}."


def _opening(facts: Facts) -> Iterator[str]:
    first = facts.tricks.get(0)
    later = mask_of(card for n, trick in facts.tricks.items() if n for card in trick.cards)
    still_there = (facts.hand | facts.unseen | later) & TWO_OF_CLUBS
    if facts.finished and still_there and not facts.rules.lead_any_club:
        yield (
            f"With {count(13 - facts.finished, 'card')} in hand this is trick "
            f"{facts.finished + 1}, and 2C went in trick 1, which it opens. Use another club."
        )
    if first and not first.cards and not facts.hand & TWO_OF_CLUBS:
        yield "Whoever has 2C leads the first trick. Put 2C in the hand, or start `trick` with it."
    for seat, known in enumerate(_known(facts, 0)):
        if first and known & TWO_OF_CLUBS and seat != first.leader:
            yield f"{_who(facts, seat)} has 2C, and so would have led the first trick."


def _plays(facts: Facts) -> Iterator[str]:
    deal = Deal([TWO_OF_CLUBS, 0, 0, 0], facts.rules)
    for number, trick in sorted(facts.tricks.items()):
        if number - 1 in facts.missing:
            # A trick that is made up may have broken hearts.
            deal.broken |= facts.hearts_broken is not False
            deal.winners.append(trick.leader)
        deal.turn = deal.leader = trick.leader
        known = _known(facts, number)
        earlier = mask_of(c for n, each in facts.tricks.items() if n < number for c in each.cards)
        for seat, card in trick.plays:
            start = (
                f"{_who(facts, seat)} can't have played {NAMES[card]} in {_called(facts, number)}"
            )
            deal.hands[seat] = known[seat]
            if not deal.legal() & BITS[card]:
                instead = deal.legal() & known[seat]
                held = f" It had {spelt(instead)} then." if instead else ""
                yield f"{start}: {_rule(deal, card)}.{held}"
            barred = ruled_out(deal, card)
            elsewhere = earlier | (sum(known) & ~known[seat])
            if 52 - (barred | elsewhere).bit_count() < 13 - number:
                deal.hands[seat] = BITS[card] | (barred & ~deal.led or barred)
                yield f"{start}: {_rule(deal, card)}, and it must have had a card that was allowed."
            deal.play(card)


def _rule(deal: Deal, card: int) -> str:
    return deal.objection(card).replace("you must", "it must")


def _pass(facts: Facts) -> Iterator[str]:
    for name, cards, holder in (
        ("passed", facts.passed, facts.receiver),
        ("received", facts.received, facts.seat),
    ):
        if cards.bit_count() > 3:
            yield f"A pass is three cards, and {name} has {cards.bit_count()}."
        if cards and facts.direction == "hold":
            yield f"This deal has no pass, so nothing was {name}. Give another direction or deal."
        for seat, card in (play for trick in facts.tricks.values() for play in trick.plays):
            if cards & BITS[card] and seat != holder:
                yield (
                    f"{NAMES[card]} is in {name}, and the pass went {facts.direction}, so seat "
                    f"{holder} had it. But seat {seat} played it."
                )
    if (lost := facts.received & ~facts.hand & ~facts.played).bit_count() > len(facts.missing):
        yield f"{spelt(lost)} of received is not in the hand, and this seat has not played it."


def _room(facts: Facts) -> Iterator[str]:
    made_up = 4 * len(facts.missing)
    hidden = 52 - (facts.hand | facts.played).bit_count() - made_up
    if (unplaced := facts.gone & ~facts.played).bit_count() > made_up:
        yield (
            f"gone has {spelt(unplaced)}, but with this hand only {count(made_up, 'card')} can "
            "have been played beside those in `tricks` and `trick`."
        )
    if facts.unseen.bit_count() > hidden:
        yield f"unseen has {facts.unseen.bit_count()} cards, and the other three hold {hidden}."


def _voids(facts: Facts) -> Iterator[str]:
    known = _known(facts, facts.finished)
    for seat, suits in facts.voids.items():
        if len(suits) == 4:
            yield f"voids gives seat {seat} no suit at all."
        for suit in suits:
            if held := known[seat] & SUIT_MASKS[suit] & ~facts.played:
                yield f"voids gives seat {seat} no {SUIT_WORDS[suit]}, and it holds {spelt(held)}."
    for suit, mask in enumerate(SUIT_MASKS):
        lacking = {seat for seat, suits in facts.voids.items() if suit in suits}
        for trick in facts.tricks.values():
            if trick.cards and mask & BITS[trick.cards[0]]:
                shown = {seat for seat, card in trick.plays if not mask & BITS[card]}
                for seat in facts.voids.keys() & shown - lacking:
                    yield f"Seat {seat} has failed to follow {SUIT_WORDS[suit]}. Add that to voids."
                lacking |= shown
        out = mask & (facts.unseen if facts.missing else ~facts.hand & ~facts.played)
        if out and lacking | {facts.seat} == {0, 1, 2, 3}:
            yield f"The other three have no {SUIT_WORDS[suit]}, so nobody can hold {spelt(out)}."


def _hearts(facts: Facts) -> Iterator[str]:
    breaking = breakers(facts.rules)
    played = (facts.played | facts.gone) & breaking
    if facts.hearts_broken is False and played:
        yield f"hearts_broken is False, but {spelt(played)} has been played."
    spare = 52 - (facts.hand | facts.played | facts.unseen | breaking).bit_count()
    if facts.hearts_broken is False and spare < 4 * len(facts.missing):
        yield (
            f"hearts_broken is False, but a hand of {13 - facts.finished} means that "
            f"{facts.finished} tricks are over, and there are too few other cards for those. Give "
            "a longer hand."
        )
    could_be = bool(facts.missing) and breaking & ~facts.hand & ~facts.unseen
    if facts.hearts_broken and not (played or could_be):
        yield "hearts_broken is True, but no heart can have been played yet."


def _points(facts: Facts) -> Iterator[str]:
    if facts.points is None or facts.rules.jack_of_diamonds:
        return
    if min(facts.points) < 0:
        yield "By these rules no card is worth less than 0, so points can't be either."
    if sum(facts.points) > ALL_POINTS:
        yield f"A deal has only {ALL_POINTS} points. Those of earlier deals go in `totals`."
    owed = list(facts.points)
    for trick in facts.tricks.values():
        if len(trick.cards) == 4:
            worth = sum(points(NAMES[card]) for card in trick.cards)
            owed[(trick.leader + winning_place(trick.cards)) % 4] -= worth
    if min(owed) < 0:
        seat = owed.index(min(owed))
        yield f"points gives seat {seat} {facts.points[seat]}, and it has taken more than that."
    free, breaking = ~(facts.hand | facts.played | facts.unseen), breakers(facts.rules)
    others = (sum(SUIT_MASKS) & free & ~POINT_CARDS).bit_count()

    def fits(queens: int) -> bool:
        hearts, room = sum(owed) - 13 * queens, 4 * len(facts.missing) - queens
        fewest = max((HEARTS & free & facts.gone).bit_count(), room - others)
        breaks = hearts > 0 or bool(queens and breaking & QUEEN_OF_SPADES)
        if facts.hearts_broken not in (None, breaks or bool(facts.played & breaking)):
            return False
        return fewest <= hearts <= min((HEARTS & free).bit_count(), room)

    with_queen = free & QUEEN_OF_SPADES and max(owed) >= 13 and fits(1)
    without = fits(0) and not facts.gone & free & QUEEN_OF_SPADES
    if facts.missing and not (with_queen or without):
        broken = (
            "" if facts.hearts_broken is None else f", with hearts_broken {facts.hearts_broken}"
        )
        yield (
            f"points {facts.points} can't be made of the hearts and the queen that can have been "
            f"taken by now{broken}. A heart is 1, and QS is 13."
        )


def _known(facts: Facts, number: int) -> list[int]:
    """By seat, the cards that it must have held as this trick began."""
    known = [0, 0, 0, 0]
    known[facts.seat] = facts.hand
    known[facts.receiver] |= facts.passed & (facts.unseen if facts.missing else ~facts.played)
    for later, trick in facts.tricks.items():
        for seat, card in trick.plays if later >= number else ():
            known[seat] |= BITS[card]
    return known


def _called(facts: Facts, number: int) -> str:
    given = sorted(facts.tricks)
    return "trick" if number == facts.finished else f"tricks[{given.index(number)}]"


def _who(facts: Facts, seat: int) -> str:
    return f"Seat {seat} (the bot's own)" if seat == facts.seat else f"Seat {seat}"
