import errno

import pytest

from arena.common import errors


def advice(number, code=None, path="cup/standings.csv"):
    error = OSError(number, "Refused.", path)
    error.winerror = code
    return str(errors.host_error(error))


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        ((errno.EACCES, 32), "Close the program that has it open"),
        ((errno.EACCES, 5), "Close any program that has it or a file in it open"),
        ((errno.EACCES, None), "check its permissions"),
        ((errno.ENOENT, 206), "a shorter path"),
        ((errno.ENOENT, None, "deep/" * 60), "a shorter path"),
        ((errno.ENOENT, 3), "Fix that"),
        ((errno.EINVAL, 123), "a name that Windows allows"),
        ((errno.EINVAL, None, "what?.html"), "a name that Windows allows"),
        ((errno.EINVAL, None), "Fix that"),
        ((errno.ENOSPC, 112), "Free some disk space"),
    ],
)
def test_the_advice_matches_the_windows_error_code(failure, remedy, monkeypatch):
    monkeypatch.setattr(errors, "_WINDOWS", True)
    assert advice(*failure).startswith("Refused (")
    assert remedy in advice(*failure)


@pytest.mark.parametrize("windows", [False, True])
def test_ulimit_is_advised_only_where_there_is_one(windows, monkeypatch):
    monkeypatch.setattr(errors, "_WINDOWS", windows)
    assert any("ulimit" in advice(number) for number in errno.errorcode) != windows
