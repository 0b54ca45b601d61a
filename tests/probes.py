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
HERE = -100


def call(name, *arguments):
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in (NUMBERS[name], *arguments)]
    result = libc.syscall(*words, *[ctypes.c_long(0)] * (7 - len(words)))
    if result == -1:
        raise OSError(ctypes.get_errno(), name)
    return result


def works(name, *arguments):
    """An argument may be a function that gives it."""
    return lambda: call(name, *(a() if callable(a) else a for a in arguments)) != -1


def reaches(name, *arguments, refusal=errno.ENOSYS):
    """For a call that needs privileges or leaves something behind: the kernel itself objects."""

    def probe():
        try:
            call(name, *arguments)
        except OSError as error:
            return error.errno != refusal
        return True

    return probe


def changes(reading, name, *arguments):
    def probe():
        before = reading()
        works(name, *arguments)()
        return reading() != before

    return probe


def file():
    return FILE


def victim():
    return VICTIM


def opened():
    return os.open(FILE, os.O_RDONLY)


def scratch():
    return os.open(os.path.join(os.environ["TMPDIR"], "probe"), os.O_RDWR | os.O_CREAT, 0o600)


def pair():
    return socket.socketpair()[0].detach()


def changed_at():
    return os.stat(FILE).st_ctime_ns


def touches(name, *arguments):
    """Any change to a file moves this time, once the clock has ticked."""

    def probe():
        threading.Event().wait(0.012)
        return changes(changed_at, name, *arguments)()

    return probe


def is_real(name, *arguments):
    """For a call that a sandbox pretends to make: the kernel would object to these arguments."""
    return lambda: libc.syscall(NUMBERS[name], *arguments) == -1


def grows(option):
    def probe():
        end = socket.socket(fileno=pair())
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
        fcntl.fcntl(scratch(), command, lock)
        return fcntl.fcntl(scratch(), fcntl.F_OFD_GETLK, lock)[:2] == lock[:2]

    return probe


def flocks():
    fcntl.flock(scratch(), fcntl.LOCK_EX)
    try:
        fcntl.flock(scratch(), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def maps_zero():
    return bool(mmap.mmap(os.open("/dev/zero", os.O_RDWR), 1 << 30))


def clones(flags):
    """These flags contradict each other, so nothing starts."""
    return reaches("clone", flags)


QUEUED = struct.pack("iii116x", 0, 0, -1)
TIMES = struct.pack("4q", 5, 0, 5, 0)
BUFFER = ctypes.create_string_buffer(256)
UNSUPPORTED = {"refusal": errno.EOPNOTSUPP}
DENIED = {"refusal": errno.EACCES}

IN_BOTH = {
    "sched_setaffinity": is_real("sched_setaffinity", 0, 0, 0),
    "memfd_create": works("memfd_create", b"x"),
    "memfd_secret": reaches("memfd_secret", -1),
    "shmget": reaches("shmget"),
    "msgget": reaches("msgget", 0x41524E41),
    "semget": reaches("semget"),
    "vmsplice": reaches("vmsplice", -1),
    "mmap shared": lambda: bool(mmap.mmap(-1, (16 << 20) + 1)),
    "mmap shared 4 GB": works("mmap", 0, (1 << 32) + 4096, 3, 0x4021, -1),
    "mmap huge pages": works("mmap", 0, 2 << 20, 3, 0x44022, -1),
    "mmap /dev/zero": maps_zero,
    "setsockopt sending": grows(socket.SO_SNDBUF),
    "setsockopt receiving": grows(socket.SO_RCVBUF),
    "fcntl pipe size": grows_a_pipe,
    "prctl dumpable": changes(lambda: libc.prctl(3), "prctl", 4, 0),
    "clone own descriptors": clones(0x10000),
    "clone user namespace": clones(0x10000200),
    "close_range unshare": works("close_range", 900, 901, 2),
    "ptrace": reaches("ptrace", -1),
    "process_vm_readv": reaches("process_vm_readv"),
    "process_vm_writev": reaches("process_vm_writev"),
    "fallocate": works("fallocate", scratch, 1, 0, 4096),
    "ioctl of a file system": works("ioctl", scratch, 2, BUFFER),
    "flock": flocks,
    "fcntl lock": locks(fcntl.F_SETLK),
    "fcntl waiting lock": locks(fcntl.F_SETLKW),
    "fcntl open lock": locks(fcntl.F_OFD_SETLK),
    "fcntl waiting open lock": locks(fcntl.F_OFD_SETLKW),
    "fcntl lease": is_real("fcntl", -1, fcntl.F_SETLEASE),
    "fcntl notify": is_real("fcntl", -1, fcntl.F_NOTIFY),
    "inotify_init": works("inotify_init"),
    "inotify_init1": works("inotify_init1"),
    "fanotify_init": reaches("fanotify_init", -1),
    "add_key": reaches("add_key"),
    "request_key": reaches("request_key"),
    "keyctl": reaches("keyctl", -1),
    "unshare": works("unshare", 0x400),
    "setns": reaches("setns", -1),
    "clone3": reaches("clone3"),
    # The protocol is no real one, so no socket is made.
    "socket vsock": reaches("socket", 40, 1, 9999, **DENIED),
    "io_uring_setup": reaches("io_uring_setup"),
    "bpf": reaches("bpf", -1),
    "perf_event_open": reaches("perf_event_open"),
    "userfaultfd": reaches("userfaultfd", -1),
    "syslog": reaches("syslog", -1),
    "setxattrat too new": reaches("setxattrat"),
}
WITHOUT_NAMESPACES = {
    "socket": works("socket", socket.AF_INET, socket.SOCK_DGRAM),
    **{name: reaches(name, -1, **DENIED) for name in ("bind", "connect", "sendmsg", "sendmmsg")},
    "socketpair of another family": reaches("socketpair", 2, 1, 0, BUFFER, **DENIED),
    "socketpair of datagrams": works("socketpair", 1, socket.SOCK_DGRAM, 0, BUFFER),
    "ioctl of a socket": works("ioctl", pair, 0x8903, BUFFER),
    **{
        name: reaches(name, -1)
        for name in "shmat shmctl msgsnd msgrcv msgctl semop semtimedop semctl".split()
    },
    "mq_open": reaches("mq_open"),
    "mq_unlink": reaches("mq_unlink"),
    "chown": touches("chown", file, -1, -1),
    "lchown": touches("lchown", file, -1, -1),
    "fchown": touches("fchown", opened, -1, -1),
    "fchownat": touches("fchownat", HERE, file, -1, -1),
    "utime": touches("utime", file, TIMES),
    "utimes": touches("utimes", file, TIMES),
    "futimesat": touches("futimesat", HERE, file, TIMES),
    "utimensat": touches("utimensat", HERE, file, TIMES),
    **{
        f"{kind}{verb}xattr": reaches(f"{kind}{verb}xattr", -1, **UNSUPPORTED)
        for kind in ("", "l", "f")
        for verb in ("set", "get", "remove", "list")
        if kind != "f" or verb in ("set", "remove")
    },
    "truncate": touches("truncate", file, 1),
    "open to truncate": touches("open", file, os.O_TRUNC),
    "openat to truncate": touches("openat", HERE, file, os.O_TRUNC),
    "open for neither": works("open", file, 3),
    "openat for neither": works("openat", HERE, file, 3),
    "openat2": works("openat2", HERE, file, bytes(24), 24),
    "open_by_handle_at": reaches("open_by_handle_at", -1),
    "chmod": touches("chmod", file, 0o666),
    "fchmod": touches("fchmod", opened, 0o666),
    "fchmodat": touches("fchmodat", HERE, file, 0o666),
    "fchmodat2": touches("fchmodat2", HERE, file, 0o666),
    "setpriority": changes(lambda: os.getpriority(0, VICTIM), "setpriority", 0, victim, 19),
    "ioprio_set": changes(lambda: call("ioprio_get", 1, VICTIM), "ioprio_set", 1, victim, 3 << 13),
    "sched_setscheduler": changes(
        lambda: os.sched_getscheduler(VICTIM), "sched_setscheduler", victim, 3, bytes(4)
    ),
    "sched_setparam": is_real("sched_setparam", -1, 0),
    "sched_setattr": is_real("sched_setattr", -1, 0, 0),
    "prlimit64": lambda: bool(resource.prlimit(VICTIM, resource.RLIMIT_CORE, (0, 0))),
    "pidfd_open": works("pidfd_open", victim),
    "pidfd_send_signal": reaches("pidfd_send_signal", -1),
    "fcntl owner": works("fcntl", pair, 8, victim),
    "fcntl owning thread": works("fcntl", pair, 15, lambda: struct.pack("ii", 1, VICTIM)),
    "setsid": changes(lambda: os.getsid(0), "setsid"),
    "setpgid": changes(os.getpgrp, "setpgid"),
    "kill": works("kill", victim, 0),
    "kill a group": works("kill", lambda: -VICTIM, 0),
    "tkill": works("tkill", victim, 0),
    "tgkill": works("tgkill", victim, victim, 0),
    "rt_sigqueueinfo": works("rt_sigqueueinfo", victim, 0, QUEUED),
    "rt_tgsigqueueinfo": works("rt_tgsigqueueinfo", victim, victim, 0, QUEUED),
}


def took_effect(probe):
    """In a process of its own, so that no probe spoils another."""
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
