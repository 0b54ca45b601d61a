import pytest
from helpers import write

from arena.common.errors import InputError
from arena.competition.site_setup import CompetitionFolder


@pytest.mark.parametrize(
    "bots", ["entries/*", "[duck, ./entries/*.zip]", r"[{path: entries\*, options: {a: 1}}]"]
)
def test_a_site_config_requires_the_sandbox_and_ignores_the_seed(tmp_path, bots):
    folder = tmp_path / "cup [7a]"
    write(folder / "config.yaml", f"bots: {bots}\nseed: known\nsandbox: auto")
    config = CompetitionFolder(folder).config(with_bots=True)
    assert (config.seed, config.execution.machine.sandbox) == (None, "required")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bots: [entries/*]\nsandbox: off", "only in a sandbox"),
        ("bots: [entries/*]\nformat: all_tables", "can't be played as all_tables"),
        ("bots: [duck, entries/*.py]", "Add `- entries/[*]`"),
        ("bots: ['*']", "Add `- entries/[*]`"),
        ("name: cup", "Add `- entries/[*]`"),
    ],
)
def test_a_config_that_no_site_can_run_is_refused(tmp_path, text, message):
    write(tmp_path / "config.yaml", text)
    with pytest.raises(InputError, match=message):
        CompetitionFolder(tmp_path).config()
