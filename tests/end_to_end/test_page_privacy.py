"""The page of a run that has been updated, and what `report` keeps out of it."""

import re
import shutil

import pages
import pytest
import sample_bots
from helpers import RecordingProgress, cli, needs, rows, write
from pages import cells, hand, on_every_screen

from arena import api
from arena.hearts.shuffle import commitment
from arena.store.run_database import RunStore

pytestmark = pytest.mark.slow

browser, visit = pages.browser, pages.visit

NAMES = [f"{readme}name7" for readme in "abcdefg"]
PRINTED = ["printed7", "noted7", "thrown7", "sourceline7", "replied7", "unstarted7", "rejected7"]
PERSONAL = [*NAMES, "author7", "option7", "fieldfile7", "stray7", "baseline7"]
PRINTING_BOT = sample_bots.on_play(
    "print('printed7', file=sys.stderr); reply['note'] = 'noted7'\n"
    "if trick == 9 and m['seat'] == 0: raise ValueError('thrown7')  # sourceline7\n"
    "if trick == 9 and m['seat'] == 1: reply['card'] = 'replied7'"
)


def play(folder, report, format="round_robin"):
    field = "field: [fieldfile7.py, duck, duck]\n" * (format == "gauntlet")
    listed = f"{{path: entries/{NAMES[1]}.py, author: author7, options: {{x: option7}}}}"
    config = (
        f"bots: [entries/*, {listed}]\nformat: {format}\n{field}"
        "baselines: [duck, {name: baseline7, path: random}]\n"
        f"report: {report}\nrules: {{target: 1}}\ngames_per_bot: 24\nsandbox: off"
    )
    file = write(folder / "cup.yaml", config)
    return api.run(file, out=folder / "run", update=True, workers=1, progress=RecordingProgress())


def season(folder, format):
    """Play and update a run, and return a copy of it for each `report` setting.

    The first bot is replaced, the third's new version and the sixth fail, and the fourth leaves.
    """
    entries = folder / "entries"
    sample_bots.save(PRINTING_BOT, folder, "fieldfile7")
    write(entries / "stray7.docx", "")
    for name in NAMES[:5]:
        sample_bots.save(
            PRINTING_BOT if name in NAMES[:2] else sample_bots.python(top=f"# {name}"),
            entries,
            name,
        )
    sample_bots.save(sample_bots.python("reply['id'] = 'unstarted7'"), entries, NAMES[5])
    play(folder, "full", format)
    sample_bots.save(PRINTING_BOT + "# again", entries, NAMES[0])
    sample_bots.save(sample_bots.python("reply['id'] = 'rejected7'"), entries, NAMES[2])
    (entries / f"{NAMES[3]}.py").rename(folder / "gone.py")
    sample_bots.save(sample_bots.python(), entries, NAMES[6])
    copies = {}
    for report in ("full", "public", "anonymous"):
        play(folder, report, format)
        copies[report] = shutil.copytree(folder / "run", folder / report)
    return copies


@pytest.fixture(scope="module", params=["round_robin", "gauntlet"])
def runs(request, tmp_path_factory):
    return season(tmp_path_factory.mktemp(request.param), request.param)


def shown(words, run):
    page = (run / "report.html").read_text()
    return [word for word in words if word in page]


def pseudonym(run, name):
    return re.search("it is called: (.*)", (run / "feedback" / name / "README.txt").read_text())[1]


def test_planted_secrets_are_only_on_a_page_that_may_show_them(runs):
    assert shown(PRINTED, runs["full"]) == PRINTED
    assert shown(PRINTED, runs["public"]) == []
    assert shown([*NAMES, "author7"], runs["public"]) == [*NAMES[:3], *NAMES[4:], "author7"]
    with RunStore(runs["full"]) as store:
        seeds = [stage.seed for stage in store.plan.stages]
        hashes = [bot.hash[:12] for bot in store.plan.bots]
    assert shown(seeds, runs["public"]) == seeds
    assert shown([*PRINTED, *PERSONAL, *seeds, *hashes], runs["anonymous"]) == []
    assert shown(["duck"], runs["anonymous"]) == ["duck"]


def test_the_organisers_files_and_each_entrants_own_output_are_not_hidden(runs):
    for name in ("standings", "faults", "versions", "entrants"):
        assert rows(runs["anonymous"] / f"{name}.csv") == rows(runs["full"] / f"{name}.csv")
    assert "thrown7" in (runs["anonymous"] / "feedback" / NAMES[0] / "faults.csv").read_text()
    assert "rejected7" in (runs["anonymous"] / "feedback" / NAMES[2] / "README.txt").read_text()


def test_anonymous_feedback_tells_its_owners_pseudonym_and_nobody_elses_name(runs):
    run = runs["anonymous"]
    aliases = [pseudonym(run, name) for name in NAMES]
    assert shown(aliases, run) == aliases[:3] + aliases[4:]
    assert len(set(aliases)) == len(NAMES)
    for name in NAMES:
        held = b"".join(p.read_bytes() for p in (run / "feedback" / name).rglob("*") if p.is_file())
        assert [other for other in (*NAMES, "baseline7") if other.encode() in held] == [name]
    game = rows(run / "feedback" / NAMES[0] / "games.csv")[0]["game"]
    assert NAMES[0] in cli("replay", run / "feedback" / NAMES[0], game).stdout
    page = (run / "report.html").read_bytes()
    api.report(run)
    assert (run / "report.html").read_bytes() == page


@needs("chromium")
def test_an_anonymous_page_has_the_true_figures_and_games_and_not_the_order_of_the_names(
    runs, visit
):
    run = runs["anonymous"]
    page, table = visit(run / "report.html"), rows(run / "standings.csv")
    with RunStore(run) as store:
        names = store.plan.pseudonyms | {"duck": "duck"}
    readme = (run / "feedback" / NAMES[0] / "README.txt").read_text()
    assert f"baseline {names['baseline7']}:" in readme
    assert names[NAMES[0]] == pseudonym(run, NAMES[0])
    true = {names[row["bot"]]: row["rank"] for row in table}
    listed = [(row[0], row[1]) for row in cells(page, "#standings tbody tr")]
    assert sorted(listed) == sorted((rank or "-", name) for name, rank in true.items())
    scores = {names[row["bot"]]: float(row["score"]) for row in table}
    assert [name for _, name in listed] == sorted(scores, key=lambda name: (-scores[name], name))
    links = page.eval_on_selector_all("#standings a", "links => links.map(link => link.hash)")
    assert links == [f"#bot-{place}" for place in range(len(table))]

    numbers = [re.findall(r"game=(\d+)", (runs[r] / "report.html").read_text()) for r in runs]
    assert set(numbers[0]) == set(numbers[1]) != set(numbers[2])
    page.click(".forfeits a >> nth=0")
    assert hand(page, "south")
    assert "forfeit" in page.inner_text("#replays").lower()


@needs("chromium")
@on_every_screen
def test_the_page_has_each_bots_history_and_warns_about_resubmitting(runs, visit, screen):
    run = runs["public"]
    page = visit(run / "report.html", screen=screen)
    assert re.search("Resubmitting can buy luck.*A final", page.inner_text("main"))
    own = [row for row in rows(run / "versions.csv") if row["bot"] == NAMES[0]]
    for cell, row in zip(cells(page, ".versions tbody tr"), reversed(own), strict=True):
        assert (cell[0], cell[3], cell[-1]) == (row["version"], row["games"], row["hash"][:12])
        score = pytest.approx(float(row["score"] or "nan"), abs=0.0051, nan_ok=True)
        assert float("nan" if cell[1] == "-" else cell[1]) == score
    expected = f"Added: {NAMES[6]}. Replaced: {NAMES[0]} (version 2). Removed: 1 bot."
    assert expected in page.inner_text("#stages summary >> nth=0")
    assert NAMES[2] in page.inner_text("#rejected + p")


def test_an_unfinished_stage_shows_only_its_commitment(runs, tmp_path):
    with RunStore(runs["public"]) as store:
        first, second = store.plan.stages
    page = pages.unfinished(api.load(runs["public"]), second.games.start + 5, tmp_path).read_text()
    assert [each in page for each in (first.seed, commitment(second.seed))] == [True, True]
    assert second.seed not in page
    assert "The run is unfinished" in page
