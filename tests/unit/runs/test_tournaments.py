import pytest
from helpers import write

from arena.config.settings import Config, ExecutionConfig
from arena.runs.tournaments import folder_name
from arena.store.plan import STORE_FILE


@pytest.mark.posix
def test_a_run_that_has_begun_keeps_a_folder_that_windows_could_not_have(tmp_path):
    config = Config("con", ExecutionConfig(), line_up=None)
    assert folder_name(config, tmp_path) == "con_"
    write(tmp_path / "con" / STORE_FILE, "")
    assert folder_name(config, tmp_path) == "con"
