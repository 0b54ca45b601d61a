import hashlib
from collections import Counter

from arena.hearts import shuffle
from arena.hearts.cards import cards_of, names_of


def test_shuffles_follow_the_documented_method():
    key = hashlib.sha256(b"4242").digest()
    stream = hashlib.shake_256(key + b"arena/1/deal/5/2").digest(8 * 51)
    deck = list(range(52))
    for step, last in enumerate(range(51, 0, -1)):
        other = int.from_bytes(stream[8 * step : 8 * step + 8], "big") % (last + 1)
        deck[last], deck[other] = deck[other], deck[last]
    dealt = [cards_of(hand) for hand in shuffle.hands("4242", 5, 2)]
    assert dealt == [sorted(deck[13 * seat : 13 * seat + 13]) for seat in range(4)]
    seed = int.from_bytes(hashlib.shake_256(key + b"arena/1/bot/5/3").digest(8), "big") >> 33
    assert shuffle.bot_seed("4242", 5, 3) == seed < 2**31


def test_every_card_reaches_every_seat_about_equally_often():
    counts = Counter(
        (seat, name)
        for block in range(4000)
        for seat, hand in enumerate(shuffle.hands("fair", block, 1))
        for name in names_of(hand)
    )
    assert len(counts) == 208
    assert min(counts.values()) > 890
    assert max(counts.values()) < 1110
