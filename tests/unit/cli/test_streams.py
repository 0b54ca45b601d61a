import os
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from arena.cli import streams
from arena.cli.cards import echo_styled, format_cards
from arena.cli.terminal import echo, echo_table


@contextmanager
def printing_to(target, encoding="utf-8"):
    with (
        open(target, "w", encoding=encoding) as file,
        redirect_stdout(file),
        redirect_stderr(file),
    ):
        streams.configure()
        yield
        streams.flush()


@pytest.mark.parametrize(
    ("encoding", "lines"),
    [
        ("utf-8", "Q♠ 10♥ → Zoë 李 2♣\ufe0f\na  b\n────\n1  2\n"),
        ("cp1252", "QS 10H -> Zoë \\u674e 2C\na  b\n----\n1  2\n"),
        ("ascii", "QS 10H -> Zo\\xeb \\u674e 2C\na  b\n----\n1  2\n"),
    ],
)
def test_characters_that_an_encoding_lacks_are_replaced(encoding, lines, home):
    with printing_to("out", encoding):
        echo_styled(format_cards(["QS", "TH"]), " → Zoë 李 2♣\ufe0f")
        echo_table(["a", "b"], [[1, 2]], left=[])
    assert Path("out").read_bytes().decode(encoding) == lines


def test_a_closed_reader_raises_broken_pipe_and_later_flushes_succeed():
    reader, writer = os.pipe()
    os.close(reader)
    with printing_to(writer):
        echo("unread")
        with pytest.raises(BrokenPipeError):
            sys.stdout.flush()
        streams.flush()
        sys.stdout.flush()
