"""Files that were handed in, but under another encoding of the name that the bot asks for."""

import pytest
import sample_bots
from helpers import write

from arena.config import lineup
from arena.config.settings import Conditions
from arena.host.entry_installation import admit
from arena.host.workspace import Workspace


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "name", "message"),
    [
        ("open('веса.txt')", "веса.txt".encode("cp866"), "encoding cp866"),
        ("open('データ/表.txt')", "データ/表.txt".encode("cp932"), "encoding cp932"),
        ("import 权重", "权重.py".encode("cp936"), "encoding cp936"),
        ("open('wagi_ł.txt')", "wagi_ł.txt".encode("cp852"), "encoding cp852"),
        ("open('caf\xe9.txt')", "cafe\u0301.txt".encode(), "another Unicode form"),
        ("open('ходы.txt')", "веса.txt".encode("cp866"), "was not handed in"),
    ],
)
def test_the_encoding_is_named(code, name, message, unsandboxed, home):
    blank = "#" * len(name)
    data = sample_bots.zipped({"bot.py": sample_bots.python(top=code), blank: ""}).replace(
        blank.encode(), name
    )
    workspace = Workspace(home / "run", Conditions(), unsandboxed, 1)
    (failure,) = workspace.install_and_test(
        admit(workspace, [lineup.resolve_bot(write("b.zip", data))])
    )
    assert message in failure.reason
