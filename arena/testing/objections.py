"""Says why no game reaches a position, wherever that follows from what the author has written."""

import itertools
from collections.abc import Iterator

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
from arena.testing.facts import Facts, spelt, winning_place
from arena.text import count


def objection(facts: Facts) -> str | None:
    checks = _two_places, _opening, _plays, _pass, _room, _voids, _hearts, _points
    return next((text for check in checks for text in check(facts)), None)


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
        deal.hands = _known(facts, number)
        for seat, card in trick.plays:
            if not deal.legal() & BITS[card]:
                instead = deal.legal() & deal.hands[seat]
                rule = deal.objection(card).replace("you must", "it must")
                held = f" It had {spelt(instead)} then." if instead else ""
                yield (
                    f"{_who(facts, seat)} can't have played {NAMES[card]} in "
                    f"{_called(facts, number)}: {rule}.{held}"
                )
            deal.play(card)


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
    for suit in facts.voids[facts.seat]:
        if held := facts.hand & SUIT_MASKS[suit]:
            yield f"voids gives this seat no {SUIT_WORDS[suit]}, and it holds {spelt(held)}."
    for suit, mask in enumerate(SUIT_MASKS):
        lacking = {seat for seat in range(4) if suit in facts.voids[seat]}
        for trick in facts.tricks.values():
            if trick.cards and mask & BITS[trick.cards[0]]:
                lacking |= {seat for seat, card in trick.plays if not mask & BITS[card]}
        out = mask & (facts.unseen if facts.missing else ~facts.hand & ~facts.played)
        if out and lacking | {facts.seat} == {0, 1, 2, 3}:
            yield f"The other three have no {SUIT_WORDS[suit]}, so nobody can hold {spelt(out)}."


def _hearts(facts: Facts) -> Iterator[str]:
    breakers = POINT_CARDS if facts.rules.queen_breaks_hearts else HEARTS
    played = (facts.played | facts.gone) & breakers
    if facts.hearts_broken is False and played:
        yield f"hearts_broken is False, but {spelt(played)} has been played."
    spare = 52 - (facts.hand | facts.played | facts.unseen | breakers).bit_count()
    if facts.hearts_broken is False and spare < 4 * len(facts.missing):
        yield "hearts_broken is False, but there are too few other cards for so many tricks."
    could_be = bool(facts.missing) and breakers & ~facts.hand & ~facts.unseen
    if facts.hearts_broken and not (played or could_be):
        yield "hearts_broken is True, but no heart can have been played yet."


def _points(facts: Facts) -> Iterator[str]:
    if facts.points is None or facts.rules.jack_of_diamonds:
        return
    owed = list(facts.points)
    for trick in facts.tricks.values():
        if len(trick.cards) == 4:
            cards = mask_of(trick.cards)
            worth = (cards & POINT_CARDS).bit_count() + 12 * bool(cards & QUEEN_OF_SPADES)
            owed[(trick.leader + winning_place(trick.cards)) % 4] -= worth
    if min(owed) < 0:
        seat = owed.index(min(owed))
        yield f"points gives seat {seat} {facts.points[seat]}, and it has taken more than that."
    free = ~(facts.hand | facts.played | facts.unseen)
    others = (sum(SUIT_MASKS) & free & ~POINT_CARDS).bit_count()

    def fits(queens: int) -> bool:
        hearts, room = sum(owed) - 13 * queens, 4 * len(facts.missing) - queens
        fewest = max((HEARTS & free & facts.gone).bit_count(), room - others)
        return fewest <= hearts <= min((HEARTS & free).bit_count(), room)

    with_queen = free & QUEEN_OF_SPADES and max(owed) >= 13 and fits(1)
    without = fits(0) and not facts.gone & free & QUEEN_OF_SPADES
    if facts.missing and not (with_queen or without):
        yield (
            f"points {facts.points} can't be made of the hearts and the queen that can have been "
            "taken by now. A heart is 1, and QS is 13."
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
