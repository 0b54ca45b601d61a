import hashlib
import zipfile
from pathlib import Path

import pytest
import sample_bots
from helpers import write

from arena.competition import packing
from arena.config import lineup
from arena.entries import sources

FILES = {
    "bot.yaml": "\ufeffname: owl\r\nrun: python src\\bot.py\r\n",
    "src/bot.py": "print()\r\n",
    "src/Zoë.txt": "♠",
    "go": "#!/bin/sh\n",
    "lib.so": "\x7fELF",
    "make.sh": "make",
    "tool.exe": "MZ",
    "tool.bat": "",
    "Makefile": "",
    "LICENSE": "",
}


def packed(source):
    packing.pack(lineup.resolve_bot(source), source.with_name("packed.zip"), ())
    return source.with_name("packed.zip")


def runnable(path):
    with zipfile.ZipFile(path) as archive:
        return [each.filename for each in archive.infolist() if each.external_attr >> 16 & 0o100]


@pytest.mark.parametrize(
    "form", ["folder", "folder with all execute permissions", *sample_bots.PACKERS]
)
def test_one_source_gives_one_zip_and_hash_on_every_system(form, tmp_path):
    for name, text in FILES.items():
        write(tmp_path / "owl" / name, text, executable="execute permissions" in form)
    if form in sample_bots.PACKERS:
        result = packed(write(tmp_path / form, sample_bots.PACKERS[form](FILES)))
    else:
        result = packed(tmp_path / "owl")
    assert runnable(result) == ["go", "lib.so", "make.sh"]
    assert hashlib.sha256(result.read_bytes()).hexdigest()[:16] == "662447fd926076e8"
    assert sources.digest(result)[:16] == "aa8c4017033deb29"


@pytest.mark.posix
def test_a_script_known_only_by_its_execute_permission_stays_executable(tmp_path):
    source = sample_bots.save({"bot.yaml": "run: sh -c bin/go", "bin/data": ""}, tmp_path)
    write(source / "bin/go", "exec cat", executable=True)
    assert runnable(packed(source)) == ["bin/go"]


def test_a_large_entry_is_compressed(tmp_path):
    source = sample_bots.save(
        {"bot.py": "", "table.txt": "0" * (packing.MAX_UNCOMPRESSED_BYTES + 1)}, tmp_path
    )
    assert packed(source).stat().st_size < 100_000


@pytest.mark.parametrize("main", ["bot.py", "owl.py"])
def test_zips_that_were_packed_from_a_folder_earlier_are_left_out_of_it(main, home):
    write(f"owl/{main}", "import arena.sdk")
    with zipfile.ZipFile("owl/model.zip", "w") as model:
        model.writestr(zipfile.ZipInfo("config.json"), "1")
    write("owl/config.json", "2")
    for number, name in enumerate(("a.zip", "sent/b.zip", "c.zip")):
        write(f"owl/{main}", f"import arena.sdk\nrun(Version{number})")
        packing.pack(lineup.resolve_bot("owl"), Path("packed.zip"), ())
        with zipfile.ZipFile("packed.zip") as packed:
            assert sorted(packed.namelist()) == sorted([main, "config.json", "model.zip"])
        write(f"owl/{name}", Path("packed.zip").read_bytes())
