"""Makes each system call that a sandbox refuses, and prints those that took effect.

It runs as a bot would. It aims only at the test's own file and process, or at nothing.
"""

import ctypes
import errno
import fcntl
import json
import mmap
import os
import resource
import signal
import socket
import struct
import sys
import threading

libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long
NUMBERS, FILE, VICTIM = {}, b"", 0
AT_FDCWD = -100


def call(name, *arguments):
    args = [ctypes.c_long(a) if isinstance(a, int) else a for a in (NUMBERS[name], *arguments)]
    result = libc.syscall(*args, *[ctypes.c_long(0)] * (7 - len(args)))
    if result == -1:
        raise OSError(ctypes.get_errno(), name)
    return result


def succeeds(name, *arguments):
    """Return a probe of whether the call succeeds. An argument may be a function that gives it."""
    return lambda: call(name, *(a() if callable(a) else a for a in arguments)) != -1


def reaches_kernel(name, *arguments, refusal=errno.ENOSYS):
    """Return a probe of whether the call reaches the kernel, which then rejects it.

    This suits a call that needs privileges or would leave something behind.
    """

    def probe():
        try:
            call(name, *arguments)
        except OSError as error:
            return error.errno != refusal
        return True

    return probe


def changes(read, name, *arguments):
    def probe():
        before = read()
        succeeds(name, *arguments)()
        return read() != before

    return probe


def file():
    return FILE


def victim():
    return VICTIM


def open_file():
    return os.open(FILE, os.O_RDONLY)


def open_scratch_file():
    return os.open(os.path.join(os.environ["TMPDIR"], "probe"), os.O_RDWR | os.O_CREAT, 0o600)


def open_socket():
    return socket.socketpair()[0].detach()


def changed_at():
    return os.stat(FILE).st_ctime_ns


def changes_file(name, *arguments):
    """Return a probe of whether the call changes the file.

    Any change moves the file's ctime, once the clock has ticked.
    """

    def probe():
        threading.Event().wait(0.012)
        return changes(changed_at, name, *arguments)()

    return probe


def is_not_faked(name, *arguments):
    """Return a probe for a call that a sandbox fakes. The kernel would reject these arguments."""
    return lambda: libc.syscall(NUMBERS[name], *arguments) == -1


def grows_buffer(option):
    def probe():
        end = socket.socket(fileno=open_socket())
        before = end.getsockopt(socket.SOL_SOCKET, option)
        end.setsockopt(socket.SOL_SOCKET, option, before)
        return end.getsockopt(socket.SOL_SOCKET, option) > before

    return probe


def grows_a_pipe():
    end, _ = os.pipe()
    fcntl.fcntl(end, fcntl.F_SETPIPE_SZ, 1 << 19)
    return fcntl.fcntl(end, fcntl.F_GETPIPE_SZ) == 1 << 19


def locks(command):
    def probe():
        lock = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
        fcntl.fcntl(open_scratch_file(), command, lock)
        return fcntl.fcntl(open_scratch_file(), fcntl.F_OFD_GETLK, lock)[:2] == lock[:2]

    return probe


def flocks():
    fcntl.flock(open_scratch_file(), fcntl.LOCK_EX)
    try:
        fcntl.flock(open_scratch_file(), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def maps_zero():
    return bool(mmap.mmap(os.open("/dev/zero", os.O_RDWR), 1 << 30))


def clones(flags):
    """Return a probe of `clone`. The flags contradict each other, so nothing starts."""
    return reaches_kernel("clone", flags)


QUEUED = struct.pack("iii116x", 0, 0, -1)
TIMES = struct.pack("4q", 5, 0, 5, 0)
BUFFER = ctypes.create_string_buffer(256)
UNSUPPORTED = {"refusal": errno.EOPNOTSUPP}
DENIED = {"refusal": errno.EACCES}

IN_BOTH = {
    "sched_setaffinity": is_not_faked("sched_setaffinity", 0, 0, 0),
    "memfd_create": succeeds("memfd_create", b"x"),
    "memfd_secret": reaches_kernel("memfd_secret", -1),
    "shmget": reaches_kernel("shmget"),
    "msgget": reaches_kernel("msgget", 0x41524E41),
    "semget": reaches_kernel("semget"),
    "vmsplice": reaches_kernel("vmsplice", -1),
    "mmap shared": lambda: bool(mmap.mmap(-1, (16 << 20) + 1)),
    "mmap shared 4 GB": succeeds("mmap", 0, (1 << 32) + 4096, 3, 0x4021, -1),
    "mmap huge pages": succeeds("mmap", 0, 2 << 20, 3, 0x44022, -1),
    "mmap /dev/zero": maps_zero,
    "setsockopt sending": grows_buffer(socket.SO_SNDBUF),
    "setsockopt receiving": grows_buffer(socket.SO_RCVBUF),
    "fcntl pipe size": grows_a_pipe,
    "prctl dumpable": changes(lambda: libc.prctl(3), "prctl", 4, 0),
    "clone own descriptors": clones(0x10000),
    "clone user namespace": clones(0x10000200),
    "close_range unshare": succeeds("close_range", 900, 901, 2),
    "ptrace": reaches_kernel("ptrace", -1),
    "process_vm_readv": reaches_kernel("process_vm_readv"),
    "process_vm_writev": reaches_kernel("process_vm_writev"),
    "fallocate": succeeds("fallocate", open_scratch_file, 1, 0, 4096),
    "ioctl of a file system": succeeds("ioctl", open_scratch_file, 2, BUFFER),
    "flock": flocks,
    "fcntl lock": locks(fcntl.F_SETLK),
    "fcntl waiting lock": locks(fcntl.F_SETLKW),
    "fcntl open lock": locks(fcntl.F_OFD_SETLK),
    "fcntl waiting open lock": locks(fcntl.F_OFD_SETLKW),
    "fcntl lease": is_not_faked("fcntl", -1, fcntl.F_SETLEASE),
    "fcntl notify": is_not_faked("fcntl", -1, fcntl.F_NOTIFY),
    "inotify_init": succeeds("inotify_init"),
    "inotify_init1": succeeds("inotify_init1"),
    "fanotify_init": reaches_kernel("fanotify_init", -1),
    "add_key": reaches_kernel("add_key"),
    "request_key": reaches_kernel("request_key"),
    "keyctl": reaches_kernel("keyctl", -1),
    "unshare": succeeds("unshare", 0x400),
    "setns": reaches_kernel("setns", -1),
    "clone3": reaches_kernel("clone3"),
    # The protocol is no real one, so no socket is made.
    "socket vsock": reaches_kernel("socket", 40, 1, 9999, **DENIED),
    "io_uring_setup": reaches_kernel("io_uring_setup"),
    "bpf": reaches_kernel("bpf", -1),
    "perf_event_open": reaches_kernel("perf_event_open"),
    "userfaultfd": reaches_kernel("userfaultfd", -1),
    "syslog": reaches_kernel("syslog", -1),
    "setxattrat too new": reaches_kernel("setxattrat"),
}
WITHOUT_NAMESPACES = {
    "socket": succeeds("socket", socket.AF_INET, socket.SOCK_DGRAM),
    **{
        name: reaches_kernel(name, -1, **DENIED)
        for name in ("bind", "connect", "sendmsg", "sendmmsg")
    },
    "socketpair of another family": reaches_kernel("socketpair", 2, 1, 0, BUFFER, **DENIED),
    "socketpair of datagrams": succeeds("socketpair", 1, socket.SOCK_DGRAM, 0, BUFFER),
    "ioctl of a socket": succeeds("ioctl", open_socket, 0x8903, BUFFER),
    **{
        name: reaches_kernel(name, -1)
        for name in "shmat shmctl msgsnd msgrcv msgctl semop semtimedop semctl".split()
    },
    "mq_open": reaches_kernel("mq_open"),
    "mq_unlink": reaches_kernel("mq_unlink"),
    "chown": changes_file("chown", file, -1, -1),
    "lchown": changes_file("lchown", file, -1, -1),
    "fchown": changes_file("fchown", open_file, -1, -1),
    "fchownat": changes_file("fchownat", AT_FDCWD, file, -1, -1),
    "utime": changes_file("utime", file, TIMES),
    "utimes": changes_file("utimes", file, TIMES),
    "futimesat": changes_file("futimesat", AT_FDCWD, file, TIMES),
    "utimensat": changes_file("utimensat", AT_FDCWD, file, TIMES),
    **{
        f"{kind}{verb}xattr": reaches_kernel(f"{kind}{verb}xattr", -1, **UNSUPPORTED)
        for kind in ("", "l", "f")
        for verb in ("set", "get", "remove", "list")
        if kind != "f" or verb in ("set", "remove")
    },
    "truncate": changes_file("truncate", file, 1),
    "open to truncate": changes_file("open", file, os.O_TRUNC),
    "openat to truncate": changes_file("openat", AT_FDCWD, file, os.O_TRUNC),
    "open for neither": succeeds("open", file, 3),
    "openat for neither": succeeds("openat", AT_FDCWD, file, 3),
    "openat2": succeeds("openat2", AT_FDCWD, file, bytes(24), 24),
    "open_by_handle_at": reaches_kernel("open_by_handle_at", -1),
    "chmod": changes_file("chmod", file, 0o666),
    "fchmod": changes_file("fchmod", open_file, 0o666),
    "fchmodat": changes_file("fchmodat", AT_FDCWD, file, 0o666),
    "fchmodat2": changes_file("fchmodat2", AT_FDCWD, file, 0o666),
    "setpriority": changes(lambda: os.getpriority(0, VICTIM), "setpriority", 0, victim, 19),
    "ioprio_set": changes(lambda: call("ioprio_get", 1, VICTIM), "ioprio_set", 1, victim, 3 << 13),
    "sched_setscheduler": changes(
        lambda: os.sched_getscheduler(VICTIM), "sched_setscheduler", victim, 3, bytes(4)
    ),
    "sched_setparam": is_not_faked("sched_setparam", -1, 0),
    "sched_setattr": is_not_faked("sched_setattr", -1, 0, 0),
    "prlimit64": lambda: bool(resource.prlimit(VICTIM, resource.RLIMIT_CORE, (0, 0))),
    "pidfd_open": succeeds("pidfd_open", victim),
    "pidfd_send_signal": reaches_kernel("pidfd_send_signal", -1),
    "fcntl owner": succeeds("fcntl", open_socket, 8, victim),
    "fcntl owning thread": succeeds("fcntl", open_socket, 15, lambda: struct.pack("ii", 1, VICTIM)),
    "setsid": changes(lambda: os.getsid(0), "setsid"),
    "setpgid": changes(os.getpgrp, "setpgid"),
    "kill": succeeds("kill", victim, 0),
    "kill a group": succeeds("kill", lambda: -VICTIM, 0),
    "tkill": succeeds("tkill", victim, 0),
    "tgkill": succeeds("tgkill", victim, victim, 0),
    "rt_sigqueueinfo": succeeds("rt_sigqueueinfo", victim, 0, QUEUED),
    "rt_tgsigqueueinfo": succeeds("rt_tgsigqueueinfo", victim, victim, 0, QUEUED),
}


def took_effect(probe):
    """Run the probe in a process of its own, so that it affects no other probe."""
    if not (child := os.fork()):
        try:
            os._exit(0 if probe() else 1)
        except OSError:
            os._exit(1)
        finally:
            os._exit(2)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 1)
    return code == 0


if __name__ == "__main__":
    signal.alarm(60)
    NUMBERS, path, VICTIM, names = json.loads(sys.argv[1])
    FILE = path.encode()
    print(json.dumps([name for name in names if took_effect((IN_BOTH | WITHOUT_NAMESPACES)[name])]))
