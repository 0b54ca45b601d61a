import re
import tempfile
from pathlib import Path

import pytest
import sample_bots
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.entries import requirements

TEXT = "# mine\nScikit_Learn >= 1.5 # why\nnumpy[Extra]==2.1.0 \\\n  --hash=sha256:00\n\n"
LINES = ("numpy[extra]==2.1.0", "scikit-learn>=1.5")
LISTED = '["scikit-learn>=1.5", "numpy[extra]==2.1.0"]'


def requirements_of(folder, files):
    return requirements.read_requirements(
        sample_bots.save({"bot.py": ""} | files, folder), ("python", "bot.py"), "3.12.1"
    )


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": TEXT},
        {"requirements.txt": TEXT.replace("\n", "\r\n").encode("utf-16")},
        {"Requirements.txt.txt": TEXT.encode("utf-8-sig")},
        {"requirements.txt": ("# café\n" + TEXT).encode("cp1252")},
        {"pyproject.toml": f"[project]\ndependencies = {LISTED}", "requirements.txt": ""},
        {
            "bot.py": f"# /// script\r\n# dependencies = {LISTED}\r\n# ///\r\n",
            "requirements.txt": "a",
        },
        {"requirements.txt": f"{TEXT}hearts-arena @ file:///C:/arena\narena"},
        {"requirements.txt": f"{TEXT}old; python_version < '3.12'\nw; os_name == 'java'"},
    ],
    ids="plain powershell notepad ansi pyproject header freeze markers".split(),
)
def test_each_way_to_list_packages_gives_the_same(files, tmp_path):
    assert requirements_of(tmp_path, files) == requirements.Requirements(LINES)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pyproject.toml": "[project"}, "is not TOML"),
        ({"pyproject.toml": "project.dependencies = 'numpy'"}, "must be a list"),
        ({"pyproject.toml": "a = " + "[" * 5000}, "not installed"),
        ({"requirements.txt": "a\n" * 301}, "limit of 300"),
        ({"requirements.txt": "#" * 300_000}, "limit of 256 KB"),
        ({"requirements.txt": "a" + "".join(f"!=1!{n}," for n in range(40)) + "===x"}, "1 line"),
        ({"requirements.txt": "pip install numpy"}, "`pip install numpy`"),
    ],
)
def test_a_list_that_cannot_be_used_is_explained(files, message, tmp_path):
    result = requirements_of(tmp_path, files)
    assert (result.lines, message in result.unmet[0]) == ((), True)


def test_conda_lines_and_import_names_are_mapped_to_package_names(tmp_path):
    listed = "six @ file:///C:/b/abs_1/croot/six_17/work\nidna=3.4=py311_0\nsklearn\nrandom"
    expected = requirements.Requirements(("idna==3.4", "scikit-learn", "six"))
    assert requirements_of(tmp_path, {"requirements.txt": listed}) == expected


@pytest.mark.parametrize(
    "path",
    [
        "D:/bld/six/work",
        "D:/bld/six_1652464130670/work/dist",
        "C:/bld/bld/rattler-build_six_1753199211/work",
        "C:/ci/six_1608056614942/work",
        "home/conda/feedstock_root/build_artifacts/six_1620240208055/work",
        "home/task_176/work/six-1.0-py3-none-any.whl#sha256=00",
        "tmp/build/80754af9/six_1644875935023/work",
        "Users/runner/miniforge3/conda-bld/six_1666/work",
        "private/var/folders/k1/T/abs_1/croot/six_17/work",
        "Users/builder/cbouss/perseverance-python-buildout/six_1699/work",
    ],
)
def test_pip_freeze_in_a_conda_environment_names_the_package(path, tmp_path):
    listed = {"requirements.txt": f"Six @ file:///{path}\r\n"}
    assert requirements_of(tmp_path, listed) == requirements.Requirements(("six",))


def test_a_local_package_is_not_mistaken_for_one_on_the_index(tmp_path):
    listed = "a @ file:///home/me/work/a\nb @ file:///C:/Users/me/homework"
    result = requirements_of(tmp_path, {"requirements.txt": listed})
    assert (result.lines, result.unmet[0][:7]) == ((), "2 lines")


def test_a_list_from_a_machine_with_a_gpu_asks_for_no_gpu_build(tmp_path):
    listed = "torch==2.5.1+cu121\nnvidia-cublas-cu12==12.1.3.1\ntriton==3.1.0\nown==1+mine"
    expected = requirements.Requirements(("own==1+mine", "torch==2.5.1"))
    assert requirements_of(tmp_path, {"requirements.txt": listed}) == expected


def test_a_bot_with_no_python_gets_no_packages(tmp_path):
    folder = sample_bots.save({"bot.c": "", "requirements.txt": "numpy"}, tmp_path)
    assert (
        requirements.read_requirements(folder, ("./bot",), "3.12.1") == requirements.Requirements()
    )


PIECES = "a|1|==|===|>=|.|.zip|.whl|[|]|,|;| |@|/|-e|-r|${HOME}|http://x|\\|\n|'|+|*|os_name|(|#"


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=1), max_size=9).map("".join))
def test_whatever_the_text_only_names_and_versions_come_out(text):
    with tempfile.TemporaryDirectory() as folder:
        for line in requirements_of(Path(folder), {"requirements.txt": f"a{text}\n{text}"}).lines:
            assert re.fullmatch(r"\w[\w\[\],.<>=!~*+-]*", line)
            assert not line.endswith((".zip", ".whl"))
