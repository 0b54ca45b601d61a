import pytest
import sample_bots

from arena.entries import contents
from arena.entries.contents import Member
from arena.entries.diagnosis.cross_platform import find_windows_problems


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["src/aux.py"], "Windows keeps the name `aux` for a device. Rename src/aux.py."),
        (["NUL .txt/a"], "`NUL` for a device. Rename NUL .txt."),
        (["12:30.log"], "no `:` in a name. Rename 12:30.log."),
        (["a\\b"], "no `\\` in"),
        (["a\nb"], "no `\\n` in"),
        (["caf\udce9"], "no `\\udce9` in"),
        (["notes./a"], "at the end of a name. Rename notes.."),
        ([".. /a"], "at the end"),
        (["Bot.py", "bot.py"], "takes Bot.py and bot.py for one"),
        (["Data/a", "data/b"], "takes Data and data for one"),
    ],
    ids=ascii,
)
def test_a_name_that_windows_cannot_have_is_reported_with_its_fix(paths, message):
    assert message in contents.find_windows_problem([Member(path) for path in paths])


def test_ordinary_names_are_accepted():
    paths = "auxiliary.py", "a/b", "a/c", ".env", "my bot.py", "maße", "masse", "com10"
    assert (
        contents.find_windows_problem([*map(Member, paths), Member("a/d", link="../a/./b")]) == ""
    )


@pytest.mark.parametrize("target", ["..\\..\\x", "C:x", ".. /x", "nul"])
def test_a_link_that_windows_would_read_differently_is_reported(target):
    assert "the link alias" in contents.find_windows_problem([Member("alias", link=target)])


@pytest.mark.posix
def test_on_posix_an_entry_with_windows_problems_is_copied_and_gets_advice(tmp_path):
    source = sample_bots.save({"bot.py": ""}, tmp_path)
    assert list(find_windows_problems(source)) == []
    (source / "alias").symlink_to("bot.py")
    assert "alias is a link" in next(find_windows_problems(source))
    (source / "aux.py").touch()
    contents.write(contents.list_folder(source), tmp_path / "copy")
    assert "Rename aux.py" in next(find_windows_problems(tmp_path / "copy"))
