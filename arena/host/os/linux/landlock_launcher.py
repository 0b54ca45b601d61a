"""Starts a program under Landlock and seccomp, and stays beside it. Runs as a script of its own.

Theory of operation. With no namespaces, three jobs are left for a process outside the sandbox.
Orphans come to it, so the program's whole tree can be found and measured. When the program ends,
it ends the rest of the process group, which nothing can leave. And it answers the calls that
Landlock does not judge and a filter can't: `chmod` and signals, which must work on the program's
own files and processes, and on no others. For a build it also opens /proc/self, since Landlock can
be told only of the first process's.

Every bot pays for its start, so it imports little.
"""

import _socket
import _thread
import ctypes
import errno
import marshal
import os
import stat
import struct
import sys

_libc = ctypes.CDLL(None, use_errno=True)

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_MAKE_SPECIAL = 1 << 6 | 1 << 9 | 1 << 11  # Devices and sockets.
_READ = _EXECUTE | _READ_FILE | _READ_FOLDER
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
# How many kinds of access to files each version of Landlock knows, as far as they matter here.
_KINDS_OF_ACCESS = {1: 13, 2: 14}
_MOST_KINDS = 15
# What runtimes read about themselves. The rest of that folder shows the machine's network too.
_ABOUT_ITSELF = [
    f"/proc/self/{name}"
    for name in "auxv cgroup cmdline environ limits maps mountinfo smaps stat statm status".split()
]

_PR_SET_SECUREBITS, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 28, 36, 38
_PR_CAP_AMBIENT, _AMBIENT_RAISE = 47, 2
_KEEP_ON_SETUID = 4
_CAPABILITIES_VERSION = 0x20080522
_CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 1, 2

_SET_FILTER, _WITH_LISTENER, _PATIENT = 1, 8, 32
_RECEIVE, _SEND, _HAND_OVER = 0xC0502100, 0xC0182101, 0x40182103
_QUESTION, _ANSWER = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_GO_AHEAD = 1
_AT_FDCWD = -100
_SIGKILL, _SIGPIPE, _SIGXFSZ = 9, 13, 25


def version() -> int:
    """Of this kernel's Landlock. Raises OSError if it has none."""
    return _check(_libc.syscall, _CREATE_RULESET, 0, 0, 1)


def main(terms: str, user: str, folder: str, scratch: str, role: str, *rest: str) -> None:
    packages, *command = rest
    with open(terms, "rb") as file:
        abi, numbers, readable, questions, refusals = marshal.load(file)
    writable = [scratch, folder] if role == "build" else [scratch]
    _check(_libc.prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _check(_libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _become(int(user), numbers["capset"])
    ours, theirs = _socket.socketpair()
    if not (child := os.fork()):
        try:
            # So that a signal does not interrupt a call that is being answered, from Linux 5.19 on.
            listener = _install(numbers["seccomp"], questions[role], _WITH_LISTENER | _PATIENT)
        except OSError:
            listener = _install(numbers["seccomp"], questions[role], _WITH_LISTENER)
        rights = _socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener)
        theirs.sendmsg([b"."], [rights])
        _confine(abi, [*readable, folder, packages], writable)
        _install(numbers["seccomp"], refusals, 0)
        # Python ignores these two, and the program would inherit that.
        for number in (_SIGPIPE, _SIGXFSZ):
            _libc.signal(number, None)
        os.execv(command[0], command)
    theirs.close()
    # Or nobody could tell when the program closes its ends.
    for pipe in (0, 1):
        os.dup2(2, pipe)
    for _, _, data in ours.recvmsg(1, 64)[1]:
        names = {number: name for name, number in numbers.items()}
        _thread.start_new_thread(_answer, (struct.unpack("i", data)[0], names, writable))
    while (ended := os.wait())[0] != child:
        pass
    _end_the_group_after_us()
    code = os.waitstatus_to_exitcode(ended[1])
    os._exit(code if code >= 0 else 128 - code)


def _become(user: int, capset: int) -> None:
    """Gives up all privileges. Under root one stays: to pass closed folders, such as root's home.

    Landlock still decides what can be read and written behind them.
    """
    header, sets = struct.pack("Ii", _CAPABILITIES_VERSION, 0), ctypes.create_string_buffer(24)
    _check(_libc.capget, header, sets)
    held = struct.unpack_from("II", sets)[1]
    # Docker gives root only the wider of the two.
    kept = [each for each in (_CAP_DAC_READ_SEARCH, _CAP_DAC_OVERRIDE) if user and held >> each & 1]
    if user:
        _check(_libc.prctl, _PR_SET_SECUREBITS, _KEEP_ON_SETUID, 0, 0, 0)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    bits = 1 << kept[0] if kept else 0
    _check(_libc.syscall, capset, header, struct.pack("6I", bits, bits, bits, 0, 0, 0))
    if kept:
        _check(_libc.prctl, _PR_CAP_AMBIENT, _AMBIENT_RAISE, kept[0], 0, 0)


def _confine(abi: int, readable: list[str], writable: list[str]) -> None:
    known = (1 << _KINDS_OF_ACCESS.get(abi, _MOST_KINDS)) - 1
    ruleset = _check(_libc.syscall, _CREATE_RULESET, struct.pack("Q", known), 8, 0)
    wanted = dict.fromkeys([*readable, *_ABOUT_ITSELF, "/proc/self/fd"], _READ)
    wanted |= dict.fromkeys([*writable, os.devnull], ~_MAKE_SPECIAL)
    for path, access in wanted.items():
        try:
            handle = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        access &= known if stat.S_ISDIR(os.fstat(handle).st_mode) else known & _OF_A_FILE
        _check(_libc.syscall, _ADD_RULE, ruleset, 1, struct.pack("=Qi", access, handle), 0)
        os.close(handle)
    _check(_libc.syscall, _RESTRICT_SELF, ruleset, 0)


def _install(seccomp: int, program: bytes, flags: int) -> int:
    held = ctypes.create_string_buffer(program)
    described = struct.pack("HP", len(program) // 8, ctypes.addressof(held))
    return _check(_libc.syscall, seccomp, _SET_FILTER, flags, described)


def _answer(listener: int, names: dict[int, str], writable: list[str]) -> None:
    while True:
        question = ctypes.create_string_buffer(_QUESTION.size)
        if _libc.ioctl(listener, ctypes.c_ulong(_RECEIVE), question):
            continue
        key, pid, _, number, _, _, *arguments = _QUESTION.unpack(question)
        result, failure, flags, first = 0, 0, 0, ctypes.c_int(arguments[0]).value
        try:
            if "chmod" in names[number]:
                _chmod(pid, names[number], arguments, writable)
            elif names[number] == "kill" and first <= 0:
                _signal_group(pid, -first, ctypes.c_int(arguments[1]).value)
            elif names[number] != "openat":
                _require_own_process(first)
                flags = _GO_AHEAD
            elif (path := _path_at(pid, arguments[1])) in _ABOUT_ITSELF:
                result = _hand_over(listener, key, path.replace("self", str(pid)))
            else:
                # Landlock has yet to judge it.
                flags = _GO_AHEAD
        except OSError as error:
            failure = error.errno or errno.EACCES
        _libc.ioctl(listener, ctypes.c_ulong(_SEND), _ANSWER.pack(key, result, -failure, flags))


def _path_at(pid: int, address: int) -> str:
    """Nothing if it can't be read."""
    try:
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            return os.fsdecode(os.pread(memory.fileno(), 4096, address).partition(b"\0")[0])
    except (OSError, OverflowError):
        return ""


def _hand_over(listener: int, key: int, path: str) -> int:
    """The number by which the program then has the file open."""
    with open(path, "rb", buffering=0) as file:
        request = struct.pack("QIIII", key, 0, file.fileno(), 0, os.O_CLOEXEC)
        return _check(_libc.ioctl, listener, _HAND_OVER, request)


def _require_own_process(target: int) -> None:
    """To the program, all others don't exist, and nor does this one."""
    keeper = os.getpid()
    if target <= 0 or os.getpgid(target) != keeper or os.path.exists(f"/proc/self/task/{target}"):
        raise OSError(errno.ESRCH, "")


def _signal_group(sender: int, group: int, number: int) -> None:
    """The groups that it thinks it has made don't exist, so a process's descendants stand for one.

    Otherwise `timeout` would end the whole program along with its own child.
    """
    if group in (0, os.getpid()):
        members = _children(sender)
    else:
        _require_own_process(group)
        members = [group]
    for member in members:
        members += _children(member)
        try:
            _require_own_process(member)
            os.kill(member, number)
        except ProcessLookupError:
            continue


def _children(pid: int) -> list[int]:
    found: list[int] = []
    try:
        for task in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{task}/children", "rb") as file:
                found += map(int, file.read().split())
    except (FileNotFoundError, ProcessLookupError):
        pass
    return found


def _chmod(pid: int, call: str, arguments: list[int], writable: list[str]) -> None:
    """Does it for the program, through a handle, so that the file can't be swapped meanwhile."""
    if call == "chmod":
        arguments = [_AT_FDCWD, *arguments]
    start = ctypes.c_int(arguments[0]).value
    path = f"/proc/{pid}/cwd" if start == _AT_FDCWD else f"/proc/{pid}/fd/{start}"
    if call == "fchmod":
        mode = arguments[1]
    elif named := _path_at(pid, arguments[1]):
        # libc names an open file in this way.
        path = os.path.join(path, named.replace("/proc/self/", f"/proc/{pid}/", 1))
        mode = arguments[2]
    else:
        raise OSError(errno.ENOENT, "")
    handle = os.open(path, os.O_PATH)
    try:
        found = f"/proc/self/fd/{handle}"
        if not any(f"{os.readlink(found)}/".startswith(f"{folder}/") for folder in writable):
            raise OSError(errno.EACCES, "")
        # The meter must still be able to list a folder.
        os.chmod(found, mode & 0o777 | (0o500 if os.path.isdir(found) else 0))
    finally:
        os.close(handle)


def _end_the_group_after_us() -> None:
    """This process is in the group too, and must first pass on the program's exit code.

    So a shell waits for a pipe that closes when this process ends. A fork would not be safe, since
    another thread is running.
    """
    shell = ["/bin/sh", "-c", "read _; kill -s KILL 0"]
    try:
        os.posix_spawn(shell[0], shell, {}, file_actions=[(os.POSIX_SPAWN_DUP2, os.pipe()[0], 0)])
    except OSError:
        os.killpg(0, _SIGKILL)


def _check(function: "ctypes._NamedFuncPointer", *arguments: object) -> int:
    result: int = function(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


if __name__ == "__main__":
    main(*sys.argv[1:])
