"""The system calls that a sandboxed bot does not get, as a classic BPF program for bubblewrap.

libseccomp would add a system library to install, for the sake of these few dozen instructions.
"""

import errno
import platform
import struct

_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_ALLOW = 0x7FFF0000
_PRETEND = 0x00050000
_REFUSE = 0x00050000 | errno.ENOSYS

# Name: the call's number on x86-64 and on ARM64, and the answer.
_CALLS: dict[str, tuple[int, int | None, int]] = {
    # Leaving its core would give a bot's threads time of their own.
    "sched_setaffinity": (203, 122, _PRETEND),
    # Memory that no process shows as resident.
    "memfd_create": (319, 279, _REFUSE),
    "memfd_secret": (447, 447, _REFUSE),
    "shmget": (29, 194, _REFUSE),
    "msgget": (68, 186, _REFUSE),
    "semget": (64, 190, _REFUSE),
    # Locks, watches and keys are seen across sandboxes, so two processes could talk by them.
    "flock": (73, 32, _PRETEND),
    "inotify_init": (253, None, _REFUSE),
    "inotify_init1": (294, 26, _REFUSE),
    "fanotify_init": (300, 262, _REFUSE),
    "add_key": (248, 217, _REFUSE),
    "request_key": (249, 218, _REFUSE),
    "keyctl": (250, 219, _REFUSE),
    # New namespaces would allow new mounts. clone3 hides its flags; libc falls back to clone.
    "unshare": (272, 97, _REFUSE),
    "setns": (308, 268, _REFUSE),
    "clone3": (435, 435, _REFUSE),
    # Large parts of the kernel that no bot needs.
    "io_uring_setup": (425, 425, _REFUSE),
    "bpf": (321, 280, _REFUSE),
    "perf_event_open": (298, 241, _REFUSE),
    "userfaultfd": (323, 282, _REFUSE),
    "syslog": (103, 116, _REFUSE),
}
_CLONE = (56, 220)
_CLONE_NEWUSER = 0x10000000
_SOCKET = (41, 198)
_AF_VSOCK = 40  # No network namespace confines it.
_FCNTL = (72, 25)
_FCNTL_LOCKS = (6, 7, 37, 38, 1024, 1026)  # SETLK(W), OFD_SETLK(W), SETLEASE, NOTIFY
_X32_CALLS = 0x40000000

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24


def program() -> bytes | None:
    """None on a processor whose call numbers are not listed here."""
    if platform.machine() not in _ARCHITECTURES:
        return None
    column, architecture = _ARCHITECTURES[platform.machine()]
    steps = [
        _step(_LOAD, _ARCHITECTURE),
        _step(_IF_EQUAL, architecture, skip_if_true=1),
        _step(_RETURN, _REFUSE),
        _step(_LOAD, _NUMBER),
        *_answer(_IF_AT_LEAST, _X32_CALLS, _REFUSE),
    ]
    for *numbers, answer in _CALLS.values():
        if (number := numbers[column]) is not None and answer is not None:
            steps += _answer(_IF_EQUAL, number, answer)
    locks = [step for command in _FCNTL_LOCKS for step in _answer(_IF_EQUAL, command, _PRETEND)]
    for call, argument, tests in (
        (_CLONE, _FIRST_ARGUMENT, _answer(_IF_ANY_BIT, _CLONE_NEWUSER, _REFUSE)),
        (_SOCKET, _FIRST_ARGUMENT, _answer(_IF_EQUAL, _AF_VSOCK, _REFUSE)),
        (_FCNTL, _SECOND_ARGUMENT, locks),
    ):
        body = [_step(_LOAD, argument), *tests, _step(_RETURN, _ALLOW)]
        steps += [_step(_IF_EQUAL, call[column], skip_if_false=len(body)), *body]
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _answer(test: int, value: int, answer: int) -> list[bytes]:
    return [_step(test, value, skip_if_false=1), _step(_RETURN, answer)]


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
