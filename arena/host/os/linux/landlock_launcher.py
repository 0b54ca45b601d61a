"""Start a program under Landlock and seccomp, and supervise it. This is a standalone script.

With no namespaces, this launcher stays outside the sandbox to do three jobs. It adopts orphans, so
that the program's whole tree can be found and measured. When the program ends, it kills the rest of
the process group, which nothing can leave. And it handles the calls that Landlock does not check
and a filter can't: `chmod` and signals, which must work on the program's own files and processes,
and on no others. For a build it also opens files in /proc/self, since a Landlock rule can name only
those of the first process.

It runs at every bot's start, so it imports little.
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
_FILE_ACCESS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
# The number of relevant file access rights in each Landlock ABI version.
_ACCESS_BITS_BY_ABI = {1: 13, 2: 14}
_MAX_ACCESS_BITS = 15
# Runtimes read these files. Not all of /proc/self is allowed, since it exposes the host network.
_PROC_SELF_FILES = [
    f"/proc/self/{name}"
    for name in "auxv cgroup cmdline environ limits maps mountinfo smaps stat statm status".split()
]

_PR_SET_SECUREBITS, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 28, 36, 38
_PR_CAP_AMBIENT, _AMBIENT_RAISE = 47, 2
_KEEP_ON_SETUID = 4
_CAPABILITIES_VERSION = 0x20080522
_CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 1, 2

_SET_FILTER, _WITH_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_RECEIVE, _SEND, _ADD_FD = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_CONTINUE = 1
_AT_FDCWD = -100
_SIGKILL, _SIGPIPE, _SIGXFSZ = 9, 13, 25


def version() -> int:
    """Return this kernel's Landlock ABI version. Raise OSError if it has no Landlock."""
    return _check(_libc.syscall, _CREATE_RULESET, 0, 0, 1)


def main(policy: str, user: str, folder: str, scratch: str, role: str, *rest: str) -> None:
    packages, *command = rest
    with open(policy, "rb") as file:
        abi, numbers, readable, ask_filters, deny_filter = marshal.load(file)
    seccomp = numbers["seccomp"]
    writable = [scratch, folder] if role == "build" else [scratch]
    _check(_libc.prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _check(_libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _drop_privileges(int(user), numbers["capset"])
    ours, theirs = _socket.socketpair()
    if not (child := os.fork()):
        try:
            # _WAIT_KILLABLE (Linux 5.19+) stops signals from interrupting a call being handled.
            listener = _install_filter(seccomp, ask_filters[role], _WITH_LISTENER | _WAIT_KILLABLE)
        except OSError:
            listener = _install_filter(seccomp, ask_filters[role], _WITH_LISTENER)
        rights = _socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener)
        theirs.sendmsg([b"."], [rights])
        _apply_landlock(abi, [*readable, folder, packages], writable)
        _install_filter(seccomp, deny_filter, 0)
        # Reset these signals: Python ignores them, and the program would inherit that.
        for number in (_SIGPIPE, _SIGXFSZ):
            _libc.signal(number, None)
        os.execv(command[0], command)
    theirs.close()
    # Drop our copies of stdin and stdout, or arena could not tell when the program closes its own.
    for pipe in (0, 1):
        os.dup2(2, pipe)
    for _, _, data in ours.recvmsg(1, 64)[1]:
        names = {number: name for name, number in numbers.items()}
        _thread.start_new_thread(_handle_calls, (struct.unpack("i", data)[0], names, writable))
    while (ended := os.wait())[0] != child:
        pass
    _kill_group_after_exit()
    code = os.waitstatus_to_exitcode(ended[1])
    os._exit(code if code >= 0 else 128 - code)


def _drop_privileges(user: int, capset: int) -> None:
    """Drop all privileges and switch to `user`. Root keeps the right to traverse private folders.

    One such folder is root's home. Landlock still decides what can be read and written in it.
    """
    header, sets = struct.pack("Ii", _CAPABILITIES_VERSION, 0), ctypes.create_string_buffer(24)
    _check(_libc.capget, header, sets)
    permitted = struct.unpack_from("II", sets)[1]
    # Keep the narrower capability if permitted. Docker grants root only CAP_DAC_OVERRIDE.
    kept = [n for n in (_CAP_DAC_READ_SEARCH, _CAP_DAC_OVERRIDE) if user and permitted >> n & 1]
    if user:
        _check(_libc.prctl, _PR_SET_SECUREBITS, _KEEP_ON_SETUID, 0, 0, 0)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    bits = 1 << kept[0] if kept else 0
    _check(_libc.syscall, capset, header, struct.pack("6I", bits, bits, bits, 0, 0, 0))
    if kept:
        _check(_libc.prctl, _PR_CAP_AMBIENT, _AMBIENT_RAISE, kept[0], 0, 0)


def _apply_landlock(abi: int, readable: list[str], writable: list[str]) -> None:
    known = (1 << _ACCESS_BITS_BY_ABI.get(abi, _MAX_ACCESS_BITS)) - 1
    ruleset = _check(_libc.syscall, _CREATE_RULESET, struct.pack("Q", known), 8, 0)
    allowed = dict.fromkeys([*readable, *_PROC_SELF_FILES, "/proc/self/fd"], _READ)
    allowed |= dict.fromkeys([*writable, os.devnull], ~_MAKE_SPECIAL)
    for path, access in allowed.items():
        try:
            handle = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        access &= known if stat.S_ISDIR(os.fstat(handle).st_mode) else known & _FILE_ACCESS
        _check(_libc.syscall, _ADD_RULE, ruleset, 1, struct.pack("=Qi", access, handle), 0)
        os.close(handle)
    _check(_libc.syscall, _RESTRICT_SELF, ruleset, 0)


def _install_filter(seccomp: int, program: bytes, flags: int) -> int:
    buffer = ctypes.create_string_buffer(program)
    sock_fprog = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    return _check(_libc.syscall, seccomp, _SET_FILTER, flags, sock_fprog)


def _handle_calls(listener: int, names: dict[int, str], writable: list[str]) -> None:
    while True:
        notification = ctypes.create_string_buffer(_NOTIFICATION.size)
        if _libc.ioctl(listener, ctypes.c_ulong(_RECEIVE), notification):
            continue
        key, pid, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
        result, failure, flags, first = 0, 0, 0, ctypes.c_int(arguments[0]).value
        try:
            if "chmod" in names[number]:
                _chmod(pid, names[number], arguments, writable)
            elif names[number] == "kill" and first <= 0:
                _signal_group(pid, -first, ctypes.c_int(arguments[1]).value)
            elif names[number] != "openat":
                _require_own_process(first)
                flags = _CONTINUE
            elif (path := _read_path(pid, arguments[1])) in _PROC_SELF_FILES:
                result = _open_for_program(listener, key, path.replace("self", str(pid)))
            else:
                # Landlock still checks this call.
                flags = _CONTINUE
        except OSError as error:
            failure = error.errno or errno.EACCES
        _libc.ioctl(listener, ctypes.c_ulong(_SEND), _RESPONSE.pack(key, result, -failure, flags))


def _read_path(pid: int, address: int) -> str:
    """Read a path from a process's memory. Return "" if it can't be read."""
    try:
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            return os.fsdecode(os.pread(memory.fileno(), 4096, address).partition(b"\0")[0])
    except (OSError, OverflowError):
        return ""


def _open_for_program(listener: int, key: int, path: str) -> int:
    """Open a file for the program, and return the descriptor's number in that program."""
    with open(path, "rb", buffering=0) as file:
        request = struct.pack("QIIII", key, 0, file.fileno(), 0, os.O_CLOEXEC)
        return _check(_libc.ioctl, listener, _ADD_FD, request)


def _require_own_process(target: int) -> None:
    """Raise ESRCH unless `target` is one of the program's processes, excluding the launcher."""
    group = os.getpid()
    if target <= 0 or os.getpgid(target) != group or os.path.exists(f"/proc/self/task/{target}"):
        raise OSError(errno.ESRCH, "")


def _signal_group(sender: int, group: int, number: int) -> None:
    """Signal a process's descendants in place of its group, since `setpgid` is only faked.

    Otherwise the `timeout` command would kill the whole program along with its own child.
    """
    if group in (0, os.getpid()):
        members = _list_children(sender)
    else:
        _require_own_process(group)
        members = [group]
    for member in members:
        members += _list_children(member)
        try:
            _require_own_process(member)
            os.kill(member, number)
        except ProcessLookupError:
            continue


def _list_children(pid: int) -> list[int]:
    children: list[int] = []
    try:
        for task in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{task}/children", "rb") as file:
                children += map(int, file.read().split())
    except (FileNotFoundError, ProcessLookupError):
        pass
    return children


def _chmod(pid: int, call: str, arguments: list[int], writable: list[str]) -> None:
    """Run `chmod` for the program, through a handle so that the file can't be swapped meanwhile."""
    if call == "chmod":
        arguments = [_AT_FDCWD, *arguments]
    start = ctypes.c_int(arguments[0]).value
    path = f"/proc/{pid}/cwd" if start == _AT_FDCWD else f"/proc/{pid}/fd/{start}"
    if call == "fchmod":
        mode = arguments[1]
    elif given_path := _read_path(pid, arguments[1]):
        # libc refers to open files through /proc/self, so map that to the caller's /proc folder.
        path = os.path.join(path, given_path.replace("/proc/self/", f"/proc/{pid}/", 1))
        mode = arguments[2]
    else:
        raise OSError(errno.ENOENT, "")
    handle = os.open(path, os.O_PATH)
    try:
        link = f"/proc/self/fd/{handle}"
        if not any(f"{os.readlink(link)}/".startswith(f"{folder}/") for folder in writable):
            raise OSError(errno.EACCES, "")
        # Keep folders readable, so that the meter can list them.
        os.chmod(link, mode & 0o777 | (0o500 if os.path.isdir(link) else 0))
    finally:
        os.close(handle)


def _kill_group_after_exit() -> None:
    """Arrange for the process group to be killed after the launcher exits with its exit code.

    A shell waits for a pipe that closes when this process ends. A fork would not be safe, since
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
