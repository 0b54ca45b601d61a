"""Whose fault it is when packages are missing, and which files an index's wheels lead to."""

from pathlib import Path

import package_index
import pytest
import sample_bots
from helpers import run, write
from msgspec.structs import replace

from arena import api
from arena.common.limits import Limits
from arena.config import lineup
from arena.config.settings import Conditions
from arena.host.entry_installation import admit
from arena.host.packages import installer
from arena.host.workspace import Workspace
from arena.store.plan import SkippedEntry

SIGN_IN = b'<html><form action="/login"></form><a href="/help">Help</a></html>'
REFUSALS = {
    "403": (lambda path: (403, b"no"), "answers 403 Forbidden"),
    "404": (lambda path: (404, b"no"), "has no packages"),
    "407": (lambda path: (407, b"no"), "407 Proxy Authentication Required"),
    "sign-in": (lambda path: (200, SIGN_IN), "has no packages.*sign-in"),
    "only-files": (lambda path: path.endswith(".whl") and (403, b"no"), "403 Forbidden"),
    "sign-in-for-files": (lambda path: path.endswith(".whl") and (200, SIGN_IN), "sign-in"),
}


def enter(name, listed, top, manifest="run: python bot.py"):
    files = {
        "bot.yaml": manifest,
        "bot.py": sample_bots.python(top=top),
        "requirements.txt": listed,
    }
    return lineup.resolve_bot(sample_bots.save(files, Path("entries"), name))


def failures(any_runtime, folder, *entries):
    workspace = Workspace(folder, Conditions(), any_runtime, 1)
    bots = admit(workspace, entries)
    refused = [bot for bot in bots if isinstance(bot, SkippedEntry)]
    tried = workspace.install_and_test([bot for bot in bots if bot not in refused])
    return {each.name: each for each in refused + tried}


@pytest.mark.slow
@pytest.mark.parametrize(("refusal", "message"), REFUSALS.values(), ids=REFUSALS)
def test_an_index_that_gives_nothing_stops_the_run(refusal, message, index, home):
    index.wheel("perch", "1.0")
    index.refusal = refusal
    enter("owl", "perch", "import perch")
    with pytest.raises(api.InputError, match=f"owl: .*the package index .*{message}") as stopped:
        run("bots: [entries/*, duck]\nsandbox: off")
    assert "Check the name" not in str(stopped.value)


@pytest.mark.slow
def test_a_failed_index_is_the_machines_fault_however_a_bot_uses_its_packages(
    index, unsandboxed, home
):
    index.refusal = REFUSALS["404"][0]
    pip = "build: python -m pip install -r requirements.txt --no-index\nrun: python bot.py"
    by_name = failures(
        unsandboxed,
        home / "run",
        enter("late", "perch", "def endgame():\n    from perch.deep import tables"),
        enter("weaker", "scikit-learn", "try: import os, sklearn.svm\nexcept ImportError: pass"),
        enter("polite", "perch-kit", "try: import perch\nexcept ImportError: sys.exit('no')"),
        enter("piped", "perch", "", pip),
        enter("renamed", "python-sat", "def endgame():\n    import pysat"),
        enter("unused", "perch\nnumpy", "import numpy\nfrom os.path import join as perch"),
    )
    assert {name: each.machine_fault for name, each in by_name.items()} == dict.fromkeys(
        ["late", "weaker", "polite", "piped", "renamed"], True
    )


@pytest.mark.slow
@pytest.mark.parametrize("others", ["pip", "perch"])
@pytest.mark.parametrize("status", [403, 404])
def test_a_misspelt_package_is_the_entrants_fault(others, status, index, unsandboxed, home):
    index.wheel(others, "1.0")
    index.refusal = lambda path: not index.page(path) and (status, b"no")
    entries = [enter("a", "prech", "import perch")]
    entries += [enter("b", "perch", "import perch")] * (others == "perch")
    (failure,) = failures(unsandboxed, home / "run", *entries).values()
    assert (failure.name, failure.machine_fault) == ("a", False)
    assert "meets prech. Check the name" in failure.reason


@pytest.mark.slow
def test_one_entrys_blocked_wheel_keeps_no_other_entry_from_its_packages(index, unsandboxed, home):
    for name in ("banned", "perch"):
        index.wheel(name, "1.0")
    index.refusal = lambda path: path.startswith("/banned") and (403, b"no")
    entries = enter("a", "banned", "import banned"), enter("b", "perch", "import perch")
    assert list(failures(unsandboxed, home / "run", *entries)) == ["a"]


@pytest.mark.slow
def test_any_index_of_a_list_that_gives_nothing_stops_the_run(index, home):
    index.wheel("pip", "1.0")
    enter("owl", "perch", "import perch")
    with package_index.serving() as first:
        first.refusal = REFUSALS["sign-in"][0]
        with pytest.raises(api.InputError, match="index at place 1 of the list has no packages"):
            run(f"bots: [entries/*]\nsandbox: off\npackage_index: [{first.url}, {index.url}]")


@pytest.mark.slow
def test_a_refusing_index_leaves_the_last_versions_in_place(index, unsandboxed, home):
    index.wheel("perch", "1.0")
    owl = enter("owl", "perch", "import perch")
    assert not failures(unsandboxed, home / "first", owl)
    index.refusal = REFUSALS["sign-in"][0]
    assert not failures(unsandboxed, home / "second", owl)


@pytest.fixture
def late_size_check(monkeypatch):
    """Check the size of uv's downloads when it ends, as a slow download would be checked."""
    wait_for_output = installer._wait_for_output

    def wait_and_watch_again(process, typed, watch):
        output = wait_for_output(process, typed, watch)
        watch()
        return output

    monkeypatch.setattr(installer, "_wait_for_output", wait_and_watch_again)


@pytest.mark.slow
@pytest.mark.parametrize("download", ["quick", "slow"])
def test_a_second_index_gives_the_cpu_build_of_torch(download, index, home, request):
    if download == "slow":
        request.getfixturevalue("late_size_check")
    index.wheel("nvidia_cublas", "1.0", {"nvidia_cublas/zeros": "0" * (3 << 20)})
    for version in ("2.0", "3.0"):
        index.wheel("torch", version, requires=["nvidia-cublas"])
    index.wheel("perch", "2.0")
    enter("owl", "torch\nperch==2.0", "import torch, perch; assert torch.VERSION == '2.0+cpu'")
    enter("lark", "torch==2.0+cu121\nnvidia-cublas==1.0", "import torch")
    config = "bots: [entries/*]\nrules: {target: 1}\ngames_per_bot: 1\nlimits: {packages_mb: 2}\n"
    with pytest.raises(api.InputError, match="add the index of its CPU build to `package_index`"):
        run(config)
    with package_index.serving() as cpu:
        cpu.wheel("torch", "2.0+cpu")
        cpu.wheel("perch", "1.0")
        result = run(f"{config}package_index: [{cpu.url}, {index.url}]")
    assert (result.skipped, result.faults.empty) == ({}, True)
    assert "torch,2.0+cpu" in (result.folder / "packages.csv").read_text(encoding="utf-8-sig")


@pytest.mark.slow
def test_packages_that_just_fit_are_not_rejected_while_they_unpack(
    index, unsandboxed, home, late_size_check
):
    index.wheel("perch", "1.0", {"perch/zeros": "0" * (3 << 20)})
    workspace = Workspace(home / "run", Conditions(limits=Limits(packages_mb=4)), unsandboxed, 1)
    (bot,) = admit(workspace, [enter("owl", "perch", "import perch")])
    assert (bot.packages, bot.unmet) == (("perch==1.0",), ())


@pytest.mark.slow
def test_a_wheel_that_is_rebuilt_under_its_version_is_fetched_again(index, unsandboxed, home):
    workspace, admitted = Workspace(home / "run", Conditions(), unsandboxed, 1), []
    for word in ("first", "second"):
        index.wheel("perch", "1.0", {"perch/__init__.py": f"WORD = '{word}'"})
        admitted += admit(
            workspace, [enter(word, "perch", f"import perch; assert perch.WORD == '{word}'")]
        )
    assert workspace.install_and_test(admitted) == []


@pytest.mark.slow
def test_a_run_that_stored_no_hashes_still_gets_its_versions(index, unsandboxed, home):
    index.wheel("perch", "1.0")
    workspace = Workspace(home / "run", Conditions(), unsandboxed, 1)
    (bot,) = admit(workspace, [enter("owl", "perch", "import perch")])
    assert workspace.install_and_test([replace(bot, wheel_digests=())]) == []


@pytest.mark.slow
@pytest.mark.parametrize("where", ["left by a check", "in the same folder"])
def test_a_build_is_not_reused_with_other_packages(where, index, sandboxed, home):
    manifest = "build: python make.py\nrun: python bot.py"
    owl = enter(
        "owl", "perch", "import perch; assert open('made').read() == perch.VERSION", manifest
    )
    write(owl.source / "make.py", "import perch; open('made', 'w').write(perch.VERSION)")
    index.wheel("perch", "1.0")
    first = Workspace(home / "first", Conditions(), sandboxed, 1)
    (old,) = admit(first, [owl])
    index.wheel("perch", "2.0")
    second = Workspace(home / "second", Conditions(), sandboxed, 1)
    (new,) = admit(second, [owl])
    assert first.install_and_test([old]) == []
    assert (second if where == "left by a check" else first).install_and_test([new]) == []
