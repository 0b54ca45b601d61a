"""Builds are kept between commands, and never reused where that could change a bot."""

import os
import time
from pathlib import Path

import pytest
import sample_bots
from helpers import cli, needs, output_of, run, write
from machines import runtime_of
from msgspec.structs import replace

from arena.common.limits import Limits
from arena.common.progress import Progress
from arena.config import lineup
from arena.config.settings import Conditions, ExecutionConfig, MachineConfig
from arena.entries.languages.csharp import CSharp
from arena.host import build_cache
from arena.host.entry_installation import admit
from arena.host.runtime import Runtime
from arena.host.workspace import Workspace

MARKING = "head -c 9 /dev/urandom >mark; mkdir empty; ln -s mark link; chmod +x mark"


@pytest.fixture(autouse=True)
def cache(home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    return home / "cache/hearts-arena/builds"


def enter(script=MARKING, name="owl", command="sh make.sh"):
    write(f"{name}/bot.py", sample_bots.python("pass"))
    write(f"{name}/make.sh", script)
    write(f"{name}/bot.yaml", f"build: {command}\nrun: python bot.py")
    return lineup.resolve_bot(name)


def build(runtime, entry, limits=Limits(), **changes):
    """Install an entry in a new workspace, as another command would. Return its folder."""
    workspace = Workspace(Path(os.urandom(4).hex()), Conditions(limits=limits), runtime, 1)
    (bot,) = admit(workspace, [entry])
    assert workspace.install_and_test([replace(bot, **changes)]) == []
    return Path(workspace.program(bot).folder)


def mark(*args, **changes):
    return (build(*args, **changes) / "mark").read_bytes()


def test_a_second_command_gets_the_whole_build(confined):
    first, second = build(confined, enter()), build(confined, enter())
    assert (first / "mark").read_bytes() == (second / "link").read_bytes()
    assert (second / "empty").is_dir() and (second / "link").is_symlink()
    assert os.access(second / "mark", os.X_OK)


def test_whatever_may_change_a_build_makes_it_again(sandboxed, home):
    marks = {mark(sandboxed, enter())}
    marks.add(mark(sandboxed, enter(), Limits(build_ms=60_000)))
    marks.add(mark(sandboxed, enter(), build=("sh", "./make.sh")))
    write("owl/data.txt", "1")
    marks.add(mark(sandboxed, enter()))
    write("owl/data.txt", "1", executable=True)
    marks.add(mark(sandboxed, enter()))
    assert len(marks) == 5


def test_a_changed_mount_or_toolchain_makes_it_again(sandboxed, home):
    tools, data = write("tools/bin/cc", "1").parent, write("data/deep/table", "1")
    sandbox = replace(sandboxed.sandbox, search_path=(str(tools), *os.get_exec_path()))
    runtime = type(sandboxed)(sandbox, sandboxed.toolchains, None, [home / "data"])
    first = mark(runtime, enter())
    assert mark(runtime, enter()) == first
    write(data, "22")
    second = mark(runtime, enter())
    os.utime(tools, (1, 1))
    assert len({first, second, mark(runtime, enter())}) == 3


def test_what_dotnet_writes_in_its_own_folder_is_no_change_of_toolchain(
    unsandboxed, home, monkeypatch
):
    root = write("dotnet/sdk/10.0.100/version", "1").parents[2]
    monkeypatch.setattr("arena.entries.languages.csharp.query", lambda *_: f"10.0 [{root}/sdk]")
    sandbox = replace(unsandboxed.sandbox, search_path=(f"{root}/",))

    def describe():
        return build_cache.describe_machine(Runtime(sandbox, [CSharp().locate()], None, []))

    for folder in root, root / "sdk":
        os.utime(folder, (1, 1))
    installed = describe()
    (root / "metadata").mkdir()
    assert describe() == installed
    (root / "sdk/11.0.100").mkdir()
    assert describe() != installed


def test_a_stored_hash_cant_claim_anothers_build(sandboxed):
    workspace = Workspace(Path("victim"), Conditions(), sandboxed, 1)
    (victim,) = admit(workspace, [enter("echo honest >mark")])
    assert mark(sandboxed, enter("echo forged >mark", "thief"), hash=victim.hash) == b"forged\n"
    assert mark(sandboxed, enter("echo honest >mark")) == b"honest\n"


def test_what_a_bot_writes_in_play_is_not_kept(sandboxed):
    folder = build(sandboxed, enter())
    original = (folder / "mark").read_bytes()
    write(folder / "mark", "changed")
    assert mark(sandboxed, enter()) == original


def test_a_build_that_recorded_its_real_path_is_made_again(tmp_path_factory):
    for _ in range(2):
        folder = build(runtime_of("landlock", tmp_path_factory), enter("pwd >mark"))
        assert (folder / "mark").read_text().strip() == str(folder)


@needs("cc")
@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("cc -E -o mark mark.c", '#include "{home}/outside.h"'),
        ("cc -E -I{home} -o mark mark.c", '#include "outside.h"'),
        ("sh -c 'cat $HOME_OF_TEST/outside.h >mark'", ""),
    ],
)
def test_with_no_sandbox_a_build_that_may_read_other_files_is_made_again(
    command, line, unsandboxed, home, monkeypatch
):
    monkeypatch.setenv("HOME_OF_TEST", str(home))
    entry = enter(command=command.format(home=home))
    write("owl/mark.c", line.format(home=home))
    for text in b"first", b"second":
        write("outside.h", text)
        assert text in mark(unsandboxed, entry)


@needs("cc")
def test_a_build_with_no_sandbox_is_never_used_in_one(sandboxed, unsandboxed, cache):
    entry = enter(command="cc -E -o mark mark.c")
    write("owl/mark.c", "")
    for runtime, stored in (unsandboxed, 1), (unsandboxed, 1), (sandboxed, 2):
        build(runtime, entry)
        assert len([*cache.iterdir()]) == stored


@pytest.mark.slow
def test_no_bot_sees_the_cache_even_inside_a_mount(mode, cache, home):
    for folder in home, cache.parent.parent, cache.parent:
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    write("cache/public.txt", "")
    execution = ExecutionConfig(machine=MachineConfig(mode, (home / "cache",)))
    runtime = Workspace.create(execution, home / "space", None, [], Progress()).runtime
    folder = build(runtime, enter())
    build_cache.store("any", folder)
    stored = cache / "any.tar"
    assert cache.stat().st_mode & 0o077 == 0
    cache.chmod(0o755)
    script = f"for f in {home}/cache/public.txt {stored}; do cat $f >/dev/null && echo read; done"
    seen = output_of(["sh", "-c", f"{{ {script}; }} 2>/dev/null; true"], folder, runtime)
    assert seen.split() == ["read"] * (2 if mode == "off" else 1)


@pytest.mark.parametrize("damage", ["cut short", "a file in the folder's place"])
def test_a_damaged_or_unusable_cache_only_costs_a_build(damage, sandboxed, cache):
    first = mark(sandboxed, enter())
    (stored,) = cache.iterdir()
    if damage == "cut short":
        stored.write_bytes(stored.read_bytes()[:2600])
    else:
        stored.unlink()
        cache.rmdir()
        cache.touch()
    assert mark(sandboxed, enter()) != first


def test_builds_that_were_used_longest_ago_go_first(cache, home, monkeypatch):
    write("built/file", "x" * 50_000)
    for days, key in (40, "ancient"), (3, "used"), (2, "unused"):
        build_cache.store(key, home / "built")
        os.utime(cache / f"{key}.tar", (0, time.time() - days * 24 * 3600))
    assert build_cache.restore("used", home / "copy")
    monkeypatch.setattr(build_cache, "MAX_BYTES", 150_000)
    build_cache.store("new", home / "built")
    assert sorted(path.stem for path in cache.iterdir()) == ["new", "used"]


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ["auto", "off"])
@pytest.mark.parametrize(
    "language",
    [
        pytest.param(name, marks=needs(program))
        for name, program in {"c": "cc", "java": "javac", "go": "go", "rust": "cargo"}.items()
    ]
    + [pytest.param("csharp", marks=needs("dotnet"))],
)
def test_a_starter_is_built_once_and_plays_from_any_folder(language, sandbox, cache, monkeypatch):
    cli("new", "owl", "--lang", language)
    config = f"bots: [owl, duck]\nsandbox: {sandbox}\nrules: {{max_deals: 1}}"
    run(config, games=12, out="first").folder.rename("moved")
    monkeypatch.setattr("arena.host.build.build", None)
    assert run(config, games=12, out="second").faults.empty
