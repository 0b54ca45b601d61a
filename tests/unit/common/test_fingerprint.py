from helpers import write

from arena.common import fingerprint


def test_the_hash_follows_the_code_and_the_templates_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_PACKAGE", tmp_path)
    hashes = []
    for name in ("stats/a.py", "site/page.html", "stats/__pycache__/a.pyc"):
        write(tmp_path / name, name)
        hashes.append([fingerprint.hash_source.__wrapped__(*parts) for parts in ((), ("stats",))])
    everything, stats = zip(*hashes, strict=True)
    assert everything[0] != everything[1] == everything[2]
    assert len(set(stats)) == 1
