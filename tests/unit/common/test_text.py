import pytest

from arena.common.text import safe_name


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("con", "con_"),
        ("nul.v2", "nul_.v2"),
        ("Aux.", "Aux_"),
        ("COM1", "COM1_"),
        ("lpt²", "lpt²_"),
        ("a" * 47 + ".b", "a" * 47),
        ("con" + "." * 50 + "a", "con_"),
        ("a:b?", "a_b_"),
        ("conrad", "conrad"),
        ("com10", "com10"),
        ("my.con", "my.con"),
    ],
)
def test_a_safe_name_is_one_that_windows_allows(name, safe):
    assert safe_name(name, set()) == safe


def test_a_name_that_was_made_safe_is_still_unique():
    taken = set()
    assert [safe_name(name, taken) for name in ("con_", "CON")] == ["con_", "CON_-2"]
