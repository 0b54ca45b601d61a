from arena.cli.terminal import Display


def test_in_a_pipe_the_closing_line_of_progress_comes_once(capsys):
    display = Display()
    for played in (0, 8, 8, 8):
        display.games(played, 8, 0)
    assert capsys.readouterr().err == "8 of 8 games, 0 forfeits\n"
