import os

import pytest

from arena.common.limits import Limits
from arena.entries import languages


@pytest.mark.parametrize(
    ("name", "language"),
    [("Bot.PY", "python"), ("a.mjs", "javascript"), ("bot.c", None), ("bot.py.txt", None)],
)
def test_only_a_file_that_needs_no_build_is_a_script(name, language):
    assert getattr(languages.script_language(name), "name", None) == language


def test_heaps_are_sized_within_the_limit_on_memory():
    limits = Limits(memory_mb=100)
    assert "-Xmx60m" in languages.find_by_name("java").environment(limits)["JAVA_TOOL_OPTIONS"]
    assert languages.find_by_name("node").environment(limits)["NODE_OPTIONS"].endswith("=70")


@pytest.mark.posix
def test_a_toolchain_exposes_its_links_and_own_folders_but_not_their_parents(tmp_path, monkeypatch):
    program = tmp_path / "opt/bin/node"
    program.parent.mkdir(parents=True)
    program.touch(mode=0o755)
    (tmp_path / "opt/lib").mkdir()
    (tmp_path / "node").symlink_to("opt/bin/node")
    monkeypatch.setenv("PATH", str(tmp_path))
    paths = languages.find_by_name("node").locate().paths
    assert {str(tmp_path / each) for each in ("node", "opt/bin", "opt/lib")} < set(paths)
    assert not {str(tmp_path), str(tmp_path / "opt")} & set(paths)


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        (".:lib/a.jar", [".", "lib/a.jar"]),
        (".;lib/a.jar", [".", "lib/a.jar"]),
        ("out:/data/a.jar", ["out", "/data/a.jar"]),
        ("C:/a.jar;D:/b.jar", ["C:/a.jar", "D:/b.jar"]),
    ],
)
def test_a_class_path_gets_this_systems_separator(written, parts):
    java = languages.find_by_name("java")
    assert java.adapt_command(["java", "-cp", written, "a:b"]) == [
        "java",
        "-cp",
        os.pathsep.join(parts),
        "a:b",
    ]
    assert java.adapt_command(["sh", "-cp", written]) == ["sh", "-cp", written]


@pytest.mark.parametrize(("flag", "kept"), [("-3", []), ("-3.12-64", []), ("-u", ["-u"])])
def test_the_version_flag_of_the_py_launcher_is_dropped(flag, kept):
    assert languages.PYTHON.adapt_command(["py", flag, "bot.py"]) == ["py", *kept, "bot.py"]
