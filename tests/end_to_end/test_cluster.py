"""A real Dask scheduler and real worker processes, on 127.0.0.1 only."""

import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager

import psutil
import pytest
import sample_bots
from helpers import (
    ARENA,
    ROOT,
    RecordingProgress,
    cli,
    count_stored_games,
    csv_files,
    needs,
    processes_of,
    rows,
    wait_for,
    write,
)

from arena import api
from arena.common.errors import HostError

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
CONFIG = "bots: [bot.zip, native, duck, random]\nseed: 5\ngames_per_bot: 180\nrules: {target: 30}\n"

pytestmark = [pytest.mark.slow, needs("cc")]


@contextmanager
def dask(folder, *args, **environment):
    folder.mkdir(exist_ok=True)
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [sys.executable, "-m", "dask", *map(str, args), *LOCAL],
            cwd=folder,
            env=os.environ | environment,
            stdout=log,
            stderr=log,
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def scheduler(folder):
    file = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port", "0", "--scheduler-file", file) as process:
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], process


@contextmanager
def worker(folder, address, *args, **environment):
    options = ["--nthreads", "1", "--no-nanny", "--local-directory", folder]
    with dask(folder, "worker", address, *options, *args, **environment) as process:
        wait_for(lambda: "Registered to" in (folder / "log").read_text())
        yield process


def set_up(folder):
    """Write the bots and the config.

    The zip's bot needs its execute permission and its `tests` folder to reach the worker.
    """
    with zipfile.ZipFile(folder / "bot.zip", "w") as archive:
        archive.writestr("bot.yaml", "run: ./go")
        archive.writestr("go", "#!/bin/sh\nexec python tests/bot.py")
        archive.writestr("tests/bot.py", sample_bots.PRINTS_AT_END)
    sample_bots.save(sample_bots.c(), folder, "native")
    write(folder / "cup.yaml", CONFIG + "sandbox: required")


@pytest.fixture(scope="module")
def local(sandboxed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    set_up(folder)
    cli("run", "cup.yaml", cwd=folder)
    return csv_files(folder / "results/cup")


@contextmanager
def running(address):
    args = [*ARENA, "run", "cup.yaml", "--cluster", address]
    with subprocess.Popen(
        args, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            yield run
        finally:
            run.kill()


def test_a_worker_installs_the_versions_that_the_run_recorded(index, sandboxed, home):
    index.wheel("perch", "1.0")
    source = sample_bots.python(top="import perch; assert perch.VERSION == '1.0'")
    write("owl.py", f"# /// script\n# dependencies = ['perch']\n# ///\n{source}")
    write("cup.yaml", f"bots: [owl.py]\nrules: {{target: 1}}\npackage_index: {index.url}")
    api.run("cup.yaml", games=12, workers=1)
    index.wheel("perch", "2.0")
    environment = {"XDG_CACHE_HOME": str(home / "far-cache"), "UV_DEFAULT_INDEX": ""}
    with (
        scheduler(home / "scheduler") as (address, _),
        worker(home / "far", address, **environment),
    ):
        result = api.run("cup.yaml", games=24, cluster=address, progress=RecordingProgress())
    assert (len(result.games), result.faults.empty) == (4 * 24, True)
    (unpacked,) = home.glob("far-cache/**/wheels/perch*")
    assert unpacked.name.startswith("perch==1.0-")


def test_a_worker_compiles_a_bot_on_the_simulator_and_gets_the_local_result(sandboxed, home):
    write("owl.py", sample_bots.SIMULATING)
    write("cup.yaml", "bots: [owl.py]\nrules: {max_deals: 2}\nseed: 1")
    local = api.run("cup.yaml", games=12, workers=1, out="local")
    with (
        scheduler(home / "scheduler") as (address, _),
        worker(home / "far", address, XDG_CACHE_HOME=str(home / "far-cache")),
    ):
        far = api.run("cup.yaml", games=12, cluster=address, progress=RecordingProgress())
    assert far.faults.empty and far.games.equals(local.games)
    assert [*home.glob("far-cache/*/builds/*.tar")], "the worker compiled nothing"


def test_a_race_on_a_cluster_equals_the_local_one(sandboxed, home):
    write("careless.py", sample_bots.CARELESS)
    config = write("one.yaml", "rules: {target: 1}\nworkers: 1")
    same = {"tries": {"slips": [0, 0.5, 1]}, "field": ["duck"] * 3, "seed": 1, "config": config}
    local_result = api.race("careless.py", **same)
    with (
        scheduler(home / "scheduler") as (address, _),
        worker(home / "one", address),
        worker(home / "two", address),
    ):
        remote = api.race("careless.py", cluster=address, **same)
    assert (remote.verdict, remote.summary) == ("best", local_result.summary)
    assert remote.games.equals(local_result.games)


def test_two_workers_give_the_local_result_and_unfit_ones_are_named(local, home):
    set_up(home)
    for program in ("bwrap", "sh"):
        (home / f"only-{program}").mkdir()
        (home / f"only-{program}" / program).symlink_to(shutil.which(program))
    old = ["--preload", "import arena; arena.__version__ = '0.0.1'"]
    no_landlock = (
        "from arena.host.os.linux import landlock_launcher\n"
        "landlock_launcher.version = lambda: open('')"
    )
    with scheduler(home / "scheduler") as (address, _), ExitStack() as workers:
        for name, args, environment in (
            ("one", [], {}),
            ("two", [], {}),
            ("old", old, {}),
            ("bare", ["--preload", no_landlock], {"PATH": str(home / "only-sh")}),
        ):
            workers.enter_context(worker(home / name, address, *args, **environment))
        output = cli("run", "cup.yaml", "--cluster", address).stderr
        assert output.count("plays 1 game at a time") == 2
        assert "is not used: it has arena 0.0.1" in output
        assert "is not used: The config says `sandbox: required`" in output
        assert csv_files("results/cup") == local
        assert "goodbye" in (home / "results/cup/logs/bot/output.log").read_text()
        archives = {path: path.stat().st_mtime_ns for path in home.glob("one/**/archives/*")}
        assert len(archives) == 4

        args = ["compare", "duck", "random", "--field", *["random"] * 3, "--seed", "1", "--json"]
        args += ["--config", write("short.yaml", "rules: {target: 30}\nworkers: 1")]
        remote, local_result = (
            json.loads(cli(*args, *flags).stdout) for flags in (["--cluster", address], [])
        )
        assert csv_files(remote["folder"]) == csv_files(local_result["folder"])
        assert archives == {
            path: path.stat().st_mtime_ns for path in home.glob("one/**/archives/*")
        }
        wait_for(lambda: not list(home.glob("one/**/work")))


def test_workers_may_die_and_join(local, home):
    set_up(home)
    with (
        scheduler(home / "scheduler") as (address, _),
        worker(home / "one", address) as first,
        running(address) as run,
    ):
        wait_for(count_stored_games)
        descendants = psutil.Process(first.pid).children(recursive=True)
        first.kill()
        assert count_stored_games() < 180
        with worker(home / "two", address):
            output = run.communicate()[1]
    assert (run.returncode, "has gone" in output, "Traceback" in output) == (0, True, False), output
    assert csv_files("results/cup") == local
    assert descendants
    wait_for(lambda: not processes_of(home))


def test_a_worker_that_lacks_a_runtime_causes_no_forfeit(home):
    """The runtime is a program that only the coordinator has on its PATH."""
    write("tools/runtime", '#!/bin/sh\nexec python "$@"', executable=True)
    sample_bots.save({"bot.yaml": "run: runtime b.py", "b.py": sample_bots.python()}, home)
    write("cup.yaml", "bots: [bot]\ngames_per_bot: 1\nsandbox: off")
    environment = os.environ | {"PATH": f"{home / 'tools'}:{os.environ['PATH']}"}
    with scheduler(home / "scheduler") as (address, _), worker(home / "one", address):
        output = cli("run", "cup.yaml", "--cluster", address, code=1, env=environment).stderr
    assert "bot can't play there: the command runtime is not installed" in output
    assert count_stored_games() == 0


def test_a_run_resumes_locally_when_its_scheduler_has_died(local, home):
    set_up(home)
    with (
        scheduler(home / "scheduler") as (address, process),
        worker(home / "one", address),
        running(address) as run,
    ):
        wait_for(count_stored_games)
        process.kill()
        output = run.communicate()[1]
    assert (run.returncode, "stopped answering" in output, "Traceback" in output) == (
        1,
        True,
        False,
    ), output
    cli("run", "cup.yaml")
    assert csv_files("results/cup") == local
    assert rows("results/cup/faults.csv") == []


def test_no_worker_is_blamed_when_the_scheduler_dies_as_a_result_is_fetched(home, monkeypatch):
    import distributed

    fetch, progress = distributed.Future.result, RecordingProgress()
    with scheduler(home / "scheduler") as (address, process), worker(home / "one", address):

        def kill_and_fetch(future, *args):
            process.kill()
            return fetch(future, *args)

        monkeypatch.setattr(distributed.Future, "result", kill_and_fetch)
        with pytest.raises(HostError, match="scheduler has stopped answering"):
            api.run(write("cup.yaml", "bots: [duck]"), cluster=address, progress=progress)
    assert progress.warnings == []


def test_an_address_with_no_scheduler_is_an_error_before_anything_is_written(home):
    write("cup.yaml", "bots: [duck]")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert "No Dask scheduler" in cli("run", "cup.yaml", "--cluster", address, code=1).stderr
    assert "host and port" in cli("run", "cup.yaml", "--cluster", "127.0.0.1", code=2).stderr
    assert "TLS settings" in cli("run", "cup.yaml", "--cluster", f"tls://{address}", code=2).stderr
    assert os.listdir() == ["cup.yaml"]


def test_an_update_plays_on_a_cluster_which_gets_only_the_bots_that_it_needs(sandboxed, home):
    config = (
        "bots: [ant.py, bee.py]\nformat: gauntlet\nfield: [duck, duck, duck]\nrules: {target: 1}"
    )
    for name in ("ant", "bee"):
        sample_bots.save(sample_bots.python(top=f"# {name}"), home, name)
    api.run(write("cup.yaml", config), games=24, workers=1)
    sample_bots.save(sample_bots.PRINTS_AT_END, home, "bee")
    with scheduler(home / "scheduler") as (address, _), worker(home / "far", address):
        cli("run", "cup.yaml", "--update", "--cluster", address)
        assert len(list(home.glob("far/**/archives/*"))) == 2
    assert "Verified 72 of 72" in cli("verify", "results/cup").stdout
    assert "totals" in (home / "results/cup/logs/bee.v2/output.log").read_text()


def test_a_worker_with_other_built_in_bots_plays_the_runs_own(home):
    """The worker's `duck` equals the run's and plays in-process.

    Its `moon` differs, and must not play.
    """
    other = home / "other"
    for name in ("arena", "bots"):
        shutil.copytree(ROOT / name, other / name)
    moon = other / "bots/moon_bot.py"
    moon.write_text(moon.read_text().replace("return duck(view)", "return view.legal[0]"))
    write("cup.yaml", "bots: [random]\nformat: gauntlet\nfield: [duck, moon, heuristic]\nseed: 5")
    local_result = api.run(
        "cup.yaml", out="here", games=24, workers=1, progress=RecordingProgress()
    )
    with scheduler(home / "s") as (address, _), worker(home / "w", address, PYTHONPATH=str(other)):
        remote = api.run(
            "cup.yaml", out="there", games=24, cluster=address, progress=RecordingProgress()
        )
    assert list(remote.records()) == list(local_result.records())


def test_dask_shows_a_closed_client_as_arena_assumes(home):
    """Dask documents neither `Client.status` nor `ClosedClientError`."""
    import distributed

    with scheduler(home / "scheduler") as (address, _):
        with distributed.Client(address, set_as_default=False) as client:
            assert client.status == "running"
        assert client.status != "running"
        with pytest.raises(distributed.client.ClosedClientError):
            client.submit(abs, 1)


def test_a_scheduler_that_hangs_ends_the_run(home, monkeypatch):
    from arena.workers.dask import cluster

    monkeypatch.setattr(cluster, "_SCHEDULER_TIMEOUT_S", 0.5)
    with scheduler(home / "scheduler") as (address, process):

        class Suspending(RecordingProgress):
            def say(self, text):
                if text.startswith("Waiting for a worker"):
                    psutil.Process(process.pid).suspend()

        with pytest.raises(HostError, match="scheduler has stopped answering"):
            api.run(write("cup.yaml", "bots: [duck]"), cluster=address, progress=Suspending())
