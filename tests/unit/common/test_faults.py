import string

import pytest

from arena.common.faults import CAUSES, Forfeit
from arena.hearts.record import Fault


@pytest.mark.parametrize(
    ("kind", "cause"), [(kind, cause) for kind, causes in CAUSES.items() for cause in causes]
)
def test_a_message_holds_every_detail_as_text_and_none_of_the_output(kind, cause):
    names = {name for _, name, _, _ in string.Formatter().parse(CAUSES[kind][cause]) if name}
    if kind == "timeout":
        names = names - {"allowed"} | {"limit", "most"}
    details = {name: f"{{<{name}>}}" for name in names}
    forfeit = Forfeit.from_cause(cause, "a secret", **details)
    assert (forfeit.kind, forfeit.cause, forfeit.details) == (kind, cause, details)
    assert all(value in forfeit.message for value in details.values())
    assert "secret" not in forfeit.message


def test_a_failure_to_start_keeps_its_cause_and_others_see_only_its_kind():
    forfeit = Forfeit.from_cause("computing", limit="startup_ms", most=50).as_startup_fault(
        "loading"
    )
    fault = Fault.from_forfeit(forfeit, 1, 1, -2)
    assert (fault.kind, fault.cause, fault.details["most"]) == ("startup", "computing", 50)
    assert fault.full_message.startswith("at hello it did not answer within 50 ms (limits.startup")
    assert fault.full_message.endswith("Its last output:\nloading")
    assert fault.redacted() == (1, "startup", 1, -2, "", "", {}, "")
