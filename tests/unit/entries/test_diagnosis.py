import pytest

from arena import protocol
from arena.entries.diagnosis import likely_fix
from arena.faults import Forfeit


def fix_for_reply(card):
    with pytest.raises(Forfeit) as caught:
        protocol.card_of(protocol.Reply(2, card))
    return likely_fix(caught.value)


def test_the_fix_follows_the_faults_data_and_not_words_that_a_reply_happens_to_hold():
    assert "`return` missing" in fix_for_reply(None)
    assert "not a list" in fix_for_reply(["QS"])
    assert "one JSON object a request" in fix_for_reply("ModuleNotFoundError")
    assert "input()" in likely_fix(Forfeit.because("exited", "EOFError: EOF", code=1))
    assert "run(YourBot)" in likely_fix(Forfeit.because("exited_early").at_hello(""))
