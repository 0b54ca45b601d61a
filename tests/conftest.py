import gc
import os
import sys
from pathlib import Path

import package_index
import pytest
from hypothesis import HealthCheck, settings
from machines import CONFINED, having_only, runtime_of

from arena.config.settings import MachineConfig
from arena.host import runtime

# The tests start arena hundreds of times. Spare each start the compiling and the idle threads.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Collect garbage as seldom as the `arena` command does.
gc.set_threshold(100_000)
# Keep builds and compiled code apart from the user's, but share them between tests.
if os.access(_ROOT := Path(__file__).parents[1], os.W_OK):
    os.environ["XDG_CACHE_HOME"] = str(_ROOT / ".pytest_cache" / "user")
# No test may reach a real package index.
os.environ["UV_DEFAULT_INDEX"] = Path(__file__).with_name("no-index").as_uri()
for name in ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"):
    os.environ.pop(name, None)

# `make wine` names `crossing` itself, which runs `windows` on Windows Python.
collect_ignore = ["windows"] * (sys.platform != "win32") + ["crossing"]
if sys.platform != "linux":
    collect_ignore += ["process", "end_to_end"]
    collect_ignore += [
        f"unit/host/test_{name}.py" for name in ("cgroups", "process_usage", "procfs")
    ]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    if sys.platform == "win32":
        items[:] = [item for item in items if not item.get_closest_marker("posix")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def sandboxed(tmp_path_factory):
    prepared = runtime.prepare(tmp_path_factory.mktemp("sandboxed"), MachineConfig())
    if prepared.unsandboxed:
        pytest.skip(f"no sandbox: {prepared.unsandboxed}")
    return prepared


@pytest.fixture(scope="session")
def unsandboxed(tmp_path_factory):
    return runtime_of("off", tmp_path_factory)


@pytest.fixture(params=["bubblewrap", "landlock", "off"])
def any_runtime(request, tmp_path_factory):
    return runtime_of(request.param, tmp_path_factory)


@pytest.fixture(params=CONFINED)
def confined(request, tmp_path_factory):
    """Return a runtime for each sandbox, with no control group, as most users have none."""
    return runtime_of(request.param, tmp_path_factory, groups=False)


@pytest.fixture(params=[*CONFINED[:2], pytest.param(CONFINED[2], marks=pytest.mark.slow), "off"])
def mode(request, tmp_path_factory):
    """Make arena choose each sandbox in turn, or none, and yield the `sandbox` setting."""
    runtime_of(request.param, tmp_path_factory)
    with having_only(request.param) as setting:
        yield setting


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Make an empty folder the current one, and return it."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def index(tmp_path_factory, monkeypatch):
    """Serve the package index that arena uses, with an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    with package_index.serving() as served:
        monkeypatch.setenv("UV_DEFAULT_INDEX", served.url)
        yield served
