import subprocess

import pytest


@pytest.fixture(autouse=True)
def no_processes(monkeypatch):
    def refuse(self, words, *more, **options):
        pytest.fail(f"a unit test started {words}. Move it to tests/process.")

    monkeypatch.setattr(subprocess.Popen, "__init__", refuse)
