"""Real compilers and runtimes in the real sandbox, with no mounts."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
import sample_bots
from helpers import RecordingProgress, cli, needs, play_alone, write
from machines import CONFINED

from arena.config import lineup
from arena.config.settings import ExecutionConfig, MachineConfig
from arena.devtools import starters
from arena.devtools.check import check_all
from arena.devtools.temp_workspace import open_temp_workspace
from arena.entries.languages import LANGUAGES
from arena.hearts.cards import NAMES
from arena.hearts.rules import Rules
from arena.host import runtime

EACH_LANGUAGE = [
    pytest.param(each, id=each.name, marks=needs(each.programs[0]) if each.name != "python" else ())
    for each in LANGUAGES
]


@pytest.mark.parametrize("language", EACH_LANGUAGE)
@pytest.mark.parametrize(
    "mode",
    ["bubblewrap", *(pytest.param(k, marks=pytest.mark.slow) for k in (*CONFINED[1:], "off"))],
    indirect=True,
)
def test_each_starter_passes_its_check_with_no_warning(language, mode, home):
    starters.create_bot(Path("owl"), language.name, "")
    owl = lineup.resolve_bot("owl", {"text": '"]},\\ é', "nested": [{"id": 1.5}, None]})
    with open_temp_workspace(
        ExecutionConfig(machine=MachineConfig(sandbox=mode)), [owl], RecordingProgress()
    ) as workspace:
        (report,) = check_all(workspace, [owl])
    assert (report.failure, report.warnings) == (None, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "lost"),
    [
        pytest.param("go", "go.mod", marks=needs("go")),
        pytest.param("rust", "Cargo.toml", marks=needs("rustc")),
        pytest.param("csharp", "bot.csproj", marks=needs("dotnet")),
    ],
)
def test_loose_sources_build_with_no_project_and_play_the_lowest_card(
    language, lost, sandboxed, home
):
    starters.create_bot(Path("owl"), language, "")
    for name in ("bot.yaml", lost):
        Path("owl", name).unlink()
    record, _ = play_alone("owl", sandboxed, Rules(target=1))
    assert record.faults == ()
    (deal,) = record.deals
    held = sorted("23456789TJQKA".index(NAMES[c][0]) for c in range(52) if deal.hands[0] >> c & 1)
    passed = sorted(
        "23456789TJQKA".index(NAMES[c][0]) for c in range(52) if deal.passes[0] >> c & 1
    )
    assert passed == held[-3:]


@pytest.mark.slow
@needs("cargo")
def test_the_rust_starter_plays_when_its_files_were_uploaded_one_by_one(sandboxed, home):
    starters.create_bot(Path("owl"), "rust", "")
    flat = {path.name: path.read_bytes() for path in Path("owl").rglob("*.*")}
    assert play_alone(write("b.zip", sample_bots.zipped(flat)), sandboxed)[0].faults == ()


@pytest.mark.slow
@needs("javac")
def test_java_plays_as_windows_saves_it(sandboxed, home):
    starters.create_bot(Path("owl"), "java", "")
    for path, encoding in ((Path("owl/Bot.java"), "cp1252"), (Path("owl/Arena.java"), "utf-8-sig")):
        path.write_text(f"// Größe\n{path.read_text()}", encoding=encoding)
    assert play_alone("owl", sandboxed)[0].faults == ()


@pytest.mark.slow
@needs("dotnet")
def test_a_project_for_another_dotnet_is_built_for_this_one(sandboxed, home):
    starters.create_bot(Path("owl"), "csharp", "")
    project = Path("owl/bot.csproj")
    write(project, project.read_text().replace("$(BundledNETCoreAppTargetFrameworkVersion)", "5.0"))
    assert play_alone("owl", sandboxed)[0].faults == ()


@pytest.mark.slow
@needs("go")
def test_a_toolchain_behind_a_link_or_a_shim_is_found(sandboxed, home, monkeypatch):
    real = subprocess.run(["go", "env", "GOROOT"], capture_output=True, text=True).stdout.strip()
    shutil.copytree(Path(real, "bin"), home / "sdk/go/bin")
    for part in {*os.listdir(real)} - {"bin"}:
        (home / "sdk/go" / part).symlink_to(Path(real, part).resolve())
    write("shims/go", f'#!/bin/sh\nexec {home}/sdk/go/bin/go "$@"', executable=True)
    monkeypatch.setenv("PATH", f"{home}/shims:{os.environ['PATH']}")
    monkeypatch.delenv("GOROOT", raising=False)
    starters.create_bot(Path("owl"), "go", "")
    build = f"sh -c 'test $(command -v go) = {home}/sdk/go/bin/go && go build -o bot .'"
    write("owl/bot.yaml", f"build: {build}\nrun: ./bot")
    assert play_alone("owl", runtime.prepare(home / "work", MachineConfig()))[0].faults == ()


@needs("cc")
def test_a_compiler_behind_a_link_in_another_folder_finds_its_parts(sandboxed, home, monkeypatch):
    (home / "bin").mkdir()
    (home / "bin/cc").symlink_to(shutil.which("cc"))
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    prepared = runtime.prepare(home / "work", MachineConfig())
    assert play_alone(sample_bots.save(sample_bots.c(), home), prepared)[0].faults == ()


def test_a_bot_has_a_user_name(sandboxed, home):
    top = "import getpass, pwd; assert pwd.getpwuid(os.getuid()).pw_name == getpass.getuser()"
    assert (
        play_alone(sample_bots.save(sample_bots.python(top=top), home), sandboxed)[0].faults == ()
    )


@pytest.mark.parametrize("shell_mb", [2, 8, 200])
def test_the_stack_size_is_the_configured_one_whatever_the_shells_limit(
    shell_mb, any_runtime, home
):
    top = "import resource; assert resource.getrlimit(resource.RLIMIT_STACK)[0] == 24 << 20"
    before = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (shell_mb << 20, before[1]))
    try:
        record, _ = play_alone(
            sample_bots.save(sample_bots.python(top=top), home), any_runtime, stack_mb=24
        )
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, before)
    assert record.faults == ()


@pytest.mark.slow
def test_a_shell_whose_stack_limit_is_too_low_is_reported(home):
    def lower():
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))

    assert "a stack of only 8 MB" in cli("check", "random", preexec_fn=lower).stderr


@pytest.mark.parametrize(
    "members",
    [
        {"bot.yaml": "run: sh run.sh", "run.sh": "#!/bin/sh\r\nexec python3 b.py\r\n"},
        {"bot.yaml": "build: sh make\nrun: python c.py", "make": "\ufeffcp b.py c.py\r\n"},
        {"bot.yaml": "run: ./go", "go": sample_bots.SCRIPT.replace("\n", "\r\n")},
        {"bot.yaml": "run: py B.PY"},
    ],
    ids=["run", "build", "shebang", "launcher"],
)
def test_what_was_written_on_windows_plays(members, sandboxed, home):
    source = write("b.zip", sample_bots.zipped(members | {"b.py": sample_bots.python()}))
    assert play_alone(source, sandboxed)[0].faults == ()


@needs("cc")
@pytest.mark.parametrize("stale", [{}, {"bot.exe": b"MZ\0\0"}])
def test_a_bot_that_names_the_exe_of_its_build_plays(stale, sandboxed, home):
    files = sample_bots.c() | {"bot.yaml": "build: cc -o bot bot.c\nrun: ./bot.exe\n"} | stale
    assert play_alone(sample_bots.save(files, home), sandboxed)[0].faults == ()
