import os
import re
from pathlib import Path
from unittest import mock

import pytest
import sample_bots
from helpers import ROOT, write
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.common.errors import InputError
from arena.config.loading import load
from arena.entries import contents

CLEAN = "name: Zoë's cup\nbots:\n  - duck\n  - {name: café, path: moon}\ngames_per_bot: 24\n"


def read(text):
    return load(write("cup.yaml", text))


def error_message(text):
    with pytest.raises(InputError) as caught:
        read(text)
    return str(caught.value)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\t\t\n"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("bot: ", "bot:\t"),
        f"---\n{CLEAN}...\n",
    ],
    ids=range(10),
)
def test_however_it_is_saved_it_reads_as_the_clean_file(saved, home):
    assert read(saved) == read(CLEAN)
    assert read(saved).name == "Zoë's cup"


@pytest.mark.parametrize(
    ("line", "key", "expected"),
    [
        ("sandbox: off", "execution.machine.sandbox", "off"),
        ("rules: {moon: off}", "execution.conditions.rules.moon", "off"),
        ("rules: {Lead-Any-Club: yes}", "execution.conditions.rules.lead_any_club", True),
        ("rules: {passing: hold}", "execution.conditions.rules.passing", ("hold",)),
        ("rules: {jack_of_diamonds: -10}", "execution.conditions.rules.jack_of_diamonds", -10),
        ("limits: {deal_ms: none}", "execution.conditions.limits.deal_ms", None),
        ("Format: All-Tables", "format.name", "all_tables"),
        ("Format: Round-Robin", "format.name", "round_robin"),
        ("games_per_bot: 1e3", "games_per_bot", 1000),
        ('games_per_bot: "240"', "games_per_bot", 240),
        ("games_per_bot: 1,000", "games_per_bot", 1000),
        ("games_per_bot: 010", "games_per_bot", 10),
        ("seed: 1.10", "seed", "1.10"),
        ("seed:", "seed", None),
    ],
)
def test_common_spellings_of_a_value_are_accepted(line, key, expected, home):
    value = read(f"bots: [duck]\n{line}")
    for part in key.split("."):
        value = getattr(value, part)
    assert value == expected


@pytest.mark.parametrize(
    "path", [r"bots\a.py", r'"bots\a.py"', r"bots\*.py", "./bots/../bots/a.py"]
)
def test_paths_start_at_the_config_and_may_use_backslashes(path, home):
    write("cup[1]/bots/a.py", "")
    config = load(write("cup[1]/c.yaml", f"bots:\n  - {path}"))
    assert [bot.source for bot in config.line_up.bots] == [home / "cup[1]/bots/a.py"]


def test_a_path_that_exists_comes_before_a_built_in_or_a_glob(home):
    write("duck/bot.yaml", "run: python b.py")
    write("bot[v2].py", "")
    bots = read("bots: [duck, moon, 'bot[v2].py']").line_up.bots
    assert [(b.name, b.builtin) for b in bots] == [
        ("duck", False),
        ("moon", True),
        ("bot[v2]", False),
    ]


def test_options_are_typed_as_yaml_1_2(home):
    text = "{a: no, b: 010, c: 1e3, d: '5', e: ~, f: [true, 0x1F], g: 1:30, Big-Key: 1.10}"
    (bot,) = read(f"bots: [{{path: duck, options: {text}}}]").line_up.bots
    expected = {"a": "no", "b": 10, "c": 1000.0, "d": "5", "e": None, "f": [True, 31], "g": "1:30"}
    assert repr(bot.options) == repr(expected | {"Big-Key": 1.1})


def test_all_errors_come_at_once_with_file_line_and_nearest_choice(home):
    lines = error_message(
        "bots:\n  - duck\n  - duck\n  - entries/*\n  - heurstic\n  - {name: =1+1, path: moon}\n"
        "games_per_bot: -1\nsede: 1\nformat: round_robbin\nformat: gauntlet\nrules: {mon: add}\n"
    ).splitlines()
    expected = [
        "3: two bots are named `duck`",
        "4: `entries/\\*` matches no bot",
        "5: .*Did you mean heuristic",
        "6: .*can't be empty or start with =",
        "7: games_per_bot must be a whole number from 1",
        "8: .*Did you mean seed",
        "9: .*Did you mean round_robin",
        "10: format is already set on line 9",
        "11: .*Did you mean moon",
    ]
    for line, pattern in zip(lines, expected, strict=True):
        assert re.match(f"cup.yaml:{pattern}", line)


BOMB = "a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{new}: &{new} [{f'*{old},' * 9}]\n" for old, new in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```yaml\nbots: [duck]\n```", "cup.yaml:1: ``` belongs to the page"),
        ("bots: [duck]\ngames: 12", "Did you mean games_per_bot?"),
        ("bots: [duck]\ntarget: 20", "Put it under `rules`"),
        ("bots:\n\t- duck", "cup.yaml:2: a tab is used as an indent"),
        ("", "`bots` is missing"),
        ("bots: []", "bots is empty"),
        ("- duck", "must be lines of `key: value`"),
        ("bots:\n  - *.py", "needs quotes"),
        ("bots: [duck]\nfield: [duck, duck, duck]", "only a gauntlet"),
        ("bots: [duck]\nformat: gauntlet\nfield: [duck]", "three bots"),
        ("bots: [duck]\nmounts: [nowhere]", "does not exist"),
        ("bots: [duck]\npython: nowhere/python", "no program"),
        ("bots: [{path: duck, options: {a: .inf}}]", "64-bit"),
        ("bots: !!python/object/apply:os.system [ls]", "tags"),
        ('bots: ["\\ud800"]', "no character"),
        ("bots: &a [*a]", "cup.yaml:1"),
        (BOMB, "limit of 20,000 values"),
        ("bots: " + "[" * 2000 + "]" * 2000, "limit of 32 levels"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_config_is_refused_with_its_cause(text, message, home):
    assert message in error_message(text)


def test_a_huge_config_is_refused_unread(home):
    os.truncate(write("cup.yaml", "bots: [duck]"), 100 << 20)
    with pytest.raises(InputError, match="limit of 512 KB"):
        load(Path("cup.yaml"))


def test_a_glob_skips_clutter_and_takes_what_may_be_an_entry(home):
    clutter = ".DS_Store", "README.md", "__pycache__/a.pyc", "env/pyvenv.cfg", "weights.npz"
    for name in (*clutter, "loose/main.py", "lone.c", "notes.ipynb", "late.py.txt"):
        write(f"entries/{name}", "x")
    sample_bots.save({"bot.yaml": "name: owl\nrun: ./bot"}, home / "entries")
    line_up = read("bots: [entries/*]").line_up
    optional = dict.fromkeys(["loose", "lone", "notes", "late"], True)
    assert {bot.name: bot.optional for bot in line_up.bots} == {"owl": False} | optional
    assert [each.split()[0] for each in line_up.passed_over] == [
        "entries/env",
        "entries/weights.npz",
    ]


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
def test_the_shipped_configs_load(path):
    assert load(path).line_up.bots


WORDS = "bots name path options rules limits seed field format mounts python passing target duck"
TOKENS = [
    *WORDS.split(),
    *": |\n|\n  |- |[|]|{|}|, |&a |*a|'|\"|\\|!|<<|? |1e999|~|*|\t".split("|"),
]


@settings(max_examples=600)
@given(
    st.binary(max_size=60) | st.lists(st.sampled_from(TOKENS) | st.text(max_size=2)).map("".join)
)
def test_any_text_gives_a_config_or_a_clear_refusal(tmp_path_factory, text):
    path = write(tmp_path_factory.getbasetemp() / "fuzz" / "cup.yaml", text)
    for start in (b"", b"bots: [duck]\n", b"bots:\n- "):
        path.write_bytes(start + (text if isinstance(text, bytes) else text.encode()))
        try:
            # `/` and `~` are entries too, and would be listed up to the limit.
            with mock.patch.object(contents, "MAX_FILES", 100):
                assert load(path).line_up.bots
        except InputError as error:
            assert str(error).startswith(str(path))


def names():
    return {each.name for each in load(Path("cup/config.yaml")).line_up.bots}


def test_two_entries_of_one_name_are_told_apart_by_naming_one(home):
    for folder in ("a", "b"):
        write(f"cup/entries/{folder}/bot.yaml", "name: owl\nrun: ./bot")
    write("cup/config.yaml", "bots: [entries/*, {name: owl-2, path: entries/b}]")
    assert names() == {"owl", "owl-2"}


def test_a_clash_within_a_glob_never_stops_the_class(home):
    for folder, name in {"a": "Zoë", "b": "Zoe\u0308", "c": "duck", "d": "field-1"}.items():
        write(f"entries/{folder}/bot.yaml", f"name: {name}\nrun: ./bot")
    for file in ("owl.py", "owl.js"):
        write(f"entries/{file}", "")
    line_up = read("bots: [entries/*]\nbaselines: [duck]\nformat: gauntlet").line_up
    renamed = [
        "Zoë (a)",
        "Zoe\u0308 (b)",
        "duck (c)",
        "field-1 (d)",
        "owl (owl.js)",
        "owl (owl.py)",
    ]
    assert [bot.name for bot in line_up.bots] == [*renamed, "duck"]
    assert line_up.renamed[2] == "entries/c plays as duck (c), since another bot is duck."


def test_a_bot_beside_its_glob_gets_an_author_and_one_among_the_baselines_plays_once(home):
    write("entries/a.py", "")
    text = "bots: [entries/*, {path: entries/a.py, author: Team 7}, duck]\nbaselines: [duck, moon]"
    bots = [(bot.name, bot.author, bot.baseline) for bot in read(text).line_up.bots]
    assert bots == [("a", "Team 7", False), ("duck", "", True), ("moon", "", True)]


def test_a_bot_keeps_its_name_beside_a_folder_or_a_source_of_that_name(home):
    for name in ("owl.py", "owl.c", "owl/weights.json"):
        write(f"bots/{name}", "")
    bots = {bot.source.name: bot.name for bot in read("bots: [bots/*]").line_up.bots}
    assert bots == {"owl.py": "owl", "owl.c": "owl (owl.c)", "owl": "owl (owl)"}


def test_the_submission_terms_are_parsed_and_validated(home):
    terms = read(CLEAN + "deadline: 2027-03-01 23:59 +01:00\nsubmissions_per_day: 2\n").terms
    assert (terms.deadline.isoformat(), terms.submissions_per_day) == (
        "2027-03-01T23:59:00+01:00",
        2,
    )
    assert read(CLEAN + "deadline: none").terms.deadline is None
    assert "cup.yaml:6: deadline must be a time" in error_message(CLEAN + "deadline: 1 March")
    assert "upload_mb must be a whole number from 1 to 256" in error_message(
        CLEAN + "upload_mb: 300"
    )
