"""The CSV files that a teacher opens suit a spreadsheet, and programs still read them."""

import codecs

import pandas as pd
import pytest
from helpers import edit_store, rows, unpack, write

from arena import api
from arena.common.progress import Progress
from arena.common.text import spreadsheet_csv, unescape_cell
from arena.runs.verify import verify

SHEETS = ["entrants", "standings", "differences", "versions", "skipped", "faults"]


@pytest.fixture
def run(tmp_path):
    """A stored tournament whose first two bots have awkward names, authors and ids."""
    folder = unpack("format-1-each-kind", tmp_path) / "round-robin"
    edit_store(
        folder,
        "UPDATE plan SET json = json_set(json, '$.bots[0].name', 'Zoë Núñez',"
        " '$.bots[0].author', '=1+1', '$.bots[0].hand_in', json(?),"
        " '$.bots[1].name', '007', '$.bots[1].author', '-5')",
        '{"id": "00123"}',
    )
    api.report(folder)
    return folder


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("+49", "'+49"),
        ("00123", "00123\t"),
        ("107000000012345678", "107000000012345678\t"),
        ("12e3", "12e3\t"),
        *((same, same) for same in ("-0.25", "-3", "0", "0.5", "4711", "Zoë", "O'Neil")),
    ],
)
def test_a_cell_is_escaped_only_if_a_spreadsheet_would_alter_it(text, cell):
    assert spreadsheet_csv([["é"], [text]]) == codecs.BOM_UTF8 + f"é\n{cell}\n".encode()
    assert unescape_cell(cell) == text


def test_the_sheets_with_accents_have_a_byte_order_mark_and_the_other_files_have_none(run):
    for folder in (run, run / "feedback/shaky"):
        files = {path.stem: path.read_bytes() for path in folder.glob("*.csv")}
        marked = {name for name in files if files[name].startswith(codecs.BOM_UTF8)}
        accented = {name for name in files if "Zoë".encode() in files[name]}
        assert marked == {*SHEETS} & accented >= {"differences"}
        assert "games" in accented
    (row,) = (row for row in rows(run / "entrants.csv") if row["bot"] == "Zoë Núñez")
    assert (row["author"], row["id"]) == ("'=1+1", "00123\t")


def test_pandas_joins_the_files_and_the_api_has_the_text_itself(run):
    entrants, standings, games = (
        pd.read_csv(run / f"{name}.csv", dtype={"bot": str})
        for name in ("entrants", "standings", "games")
    )
    assert {"007", "Zoë Núñez"} <= {*entrants["bot"]} & {*standings["bot"]} & {*games["bot"]}
    assert entrants.set_index("bot").at["Zoë Núñez", "id"] == 123
    assert standings["score"].min() < 0
    own = api.load(run).entrants.set_index("bot").loc["Zoë Núñez"]
    assert (own["author"], own["id"]) == ("=1+1", "00123")


def test_verify_accepts_a_sheet_as_earlier_releases_wrote_it_and_no_other_id(run):
    path = run / "entrants.csv"
    assert verify(run, Progress()).problems == []
    earlier = path.read_text("utf-8-sig").replace("\t", "").replace(",-5,", ",'-5,")
    write(path, earlier)
    assert verify(run, Progress()).problems == []
    write(path, earlier.replace("00123", "123"))
    assert "entrants.csv does not follow" in verify(run, Progress()).problems[0]
