import itertools
import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from arena import protocol
from arena.common.faults import Forfeit

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("qs"),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)
REPLIES = st.fixed_dictionaries(
    {}, optional={"id": st.just(2) | VALUES, "card": VALUES, "cards": VALUES, "note": VALUES}
).map(lambda reply: json.dumps(reply).encode() + b"\n")
PIECES = st.sampled_from([b"\n", b"{", b" ", b"\r", b"\xef\xbb\xbf", b'"\\ud800"', b'{"id":2}\n'])


def outcome(chunks):
    """Return how a framer reads this output while request 2 is open."""
    log, reply = bytearray(), None
    framer = protocol.Framer(log.extend)
    try:
        for chunk in chunks:
            reply = framer.feed(chunk, None if reply else 2) or reply
    except Forfeit as forfeit:
        return forfeit.kind, forfeit.message.encode()
    return parse_reply(reply), log


def parse_reply(reply):
    results = []
    for read in (protocol.card_of, protocol.pass_of, protocol.note_of) if reply else ():
        try:
            results.append(repr(read(reply)).encode())
        except Forfeit as forfeit:
            results.append(forfeit.kind)
    return results


@settings(max_examples=400)
@given(
    st.lists(st.binary(max_size=20) | REPLIES | PIECES, max_size=6), st.sets(st.integers(0, 200))
)
@example([b'{"id":2,"note":"\\ud800","card":"\xff"}\n'], {5})
@example([b'{"id":', b"9" * 5000, b"}\n"], set())
def test_any_bytes_split_anywhere_mean_the_same(pieces, cuts):
    data, edges = b"".join(pieces), [0, *sorted(cuts), None]
    chunks = [data[start:end] for start, end in itertools.pairwise(edges)]
    assert outcome(chunks) == outcome([data])
    if quick := protocol.quick_reply(data, 2):
        assert parse_reply(quick) == outcome([data])[0]


def test_true_is_not_an_id():
    assert protocol.quick_reply(b'{"id":true}\n', 1) is None
    assert outcome([b'{"id":2.0}\n'])[0] == "protocol"


def test_only_one_short_and_whole_line_is_quick():
    longest = b'{"id":2}'.ljust(protocol.MAX_BRACKETS - 1)
    assert protocol.quick_reply(longest + b"\n", 2)
    for chunk in (b"", b"\n", b'{"id":2}', b'{"id":\n2}\n', b'{"id":2}\n\n', longest + b" \n"):
        assert protocol.quick_reply(chunk, 2) is None
