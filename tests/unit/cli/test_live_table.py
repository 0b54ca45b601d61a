import pytest
from rich.console import Console

from arena.cli.live_table import TEXT_COLUMNS, fit_to_width
from arena.cli.terminal import build_table

LINES = [
    ["candidate", "status", "games", "gap", "±", "spade_guards", "high_heart", "void_bonus"],
    ["heuristic #11", "within margin", "1,680", "-0.01", "0.04", "4", "11", "0.231"],
]


@pytest.mark.parametrize(
    ("width", "keys"),
    [
        (120, LINES[0][5:]),
        (80, ["spade_gu", "high_hea", "void_bon"]),
        (66, ["spade", "high_"]),
        (50, []),
    ],
)
def test_a_narrow_terminal_drops_option_columns_and_keeps_the_figures(width, keys):
    headings, row = fit_to_width(LINES, width)
    assert (headings[5:], row) == (keys, LINES[1][: 5 + len(keys)])
    console = Console(width=width)
    with console.capture() as shown:
        console.print(build_table(headings, [row], TEXT_COLUMNS, ascii_only=False))
    assert all(cell in shown.get() for cell in [*headings, *row])
