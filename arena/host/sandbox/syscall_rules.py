"""List the system calls that a sandboxed program is denied, and why."""

from errno import EACCES, ENOMEM, ENOTTY, EOPNOTSUPP, EPERM

from arena.host.os import SHARED_MAP_BYTES
from arena.host.sandbox.seccomp import (
    ABSENT,
    ASK,
    PRETEND,
    Rule,
    above,
    differs,
    equals,
    fail,
    has,
    rules,
)

# Linux's values, which are the same on both processors.
_SHARED_AND_ANONYMOUS, _MAP_HUGETLB = 0x21, 0x40000
_CLONE_FILES, _CLONE_THREAD, _CLONE_NEWUSER = 0x400, 0x10000, 0x10000000
_CLOSE_RANGE_UNSHARE = 2
_AF_UNIX, _AF_VSOCK = 1, 40
_SOCKET_TYPE, _SOCK_STREAM, _SOCK_SEQPACKET = 0xF, 1, 5
_SOL_SOCKET, _SO_SNDBUF, _SO_RCVBUF = 1, 7, 8
_F_SETOWN, _F_SETOWN_EX, _F_SETPIPE_SZ = 8, 15, 1031
_F_LOCKS = (6, 7, 37, 38, 1024, 1026)  # SETLK(W), OFD_SETLK(W), SETLEASE, NOTIFY
_IOCTL_KIND, _STREAM_IOCTLS, _SOCKET_IOCTLS = 0xFF00, 0x5400, 0x8900
_O_ACCMODE, _O_TRUNC, _O_CLOEXEC = 3, 0x200, 0x80000
_PR_SET_DUMPABLE = 4

COMMON = [
    # Leaving its core would give a bot's threads time of their own.
    *rules("sched_setaffinity", PRETEND),
    # Memory that no process shows as resident is refused, or kept to a size that can be counted.
    *rules("memfd_create memfd_secret shmget msgget semget vmsplice", ABSENT),
    *rules("mmap", fail(ENOMEM), has(3, _MAP_HUGETLB)),
    *rules("setsockopt", PRETEND, equals(1, _SOL_SOCKET), equals(2, _SO_SNDBUF)),
    *rules("setsockopt", PRETEND, equals(1, _SOL_SOCKET), equals(2, _SO_RCVBUF)),
    *rules("fcntl", PRETEND, equals(1, _F_SETPIPE_SZ)),
    # These would hide what a process or a thread has open from the meter.
    *rules("prctl", PRETEND, equals(0, _PR_SET_DUMPABLE)),
    *rules("clone", ABSENT, equals(0, _CLONE_THREAD, _CLONE_THREAD | _CLONE_FILES)),
    *rules("close_range", ABSENT, has(2, _CLOSE_RANGE_UNSHARE)),
    # With these a bot could keep memory in the sandbox's own first process, which is not measured.
    *rules("ptrace process_vm_readv process_vm_writev", ABSENT),
    # These take disk space faster than it can be sampled. libc falls back to writing.
    *rules("fallocate", fail(EOPNOTSUPP)),
    *rules(
        "ioctl",
        fail(ENOTTY),
        differs(1, _STREAM_IOCTLS, _IOCTL_KIND),
        differs(1, _SOCKET_IOCTLS, _IOCTL_KIND),
    ),
    # Locks, watches and keys are seen across sandboxes, so two processes could talk by them.
    *rules("flock", PRETEND),
    *(rule for lock in _F_LOCKS for rule in rules("fcntl", PRETEND, equals(1, lock))),
    *rules("inotify_init inotify_init1 fanotify_init add_key request_key keyctl", ABSENT),
    # New namespaces would allow new mounts. clone3 hides its flags; libc falls back to clone.
    *rules("unshare setns clone3", ABSENT),
    *rules("clone", ABSENT, has(0, _CLONE_NEWUSER)),
    # Network namespaces don't confine this kind of socket.
    *rules("socket", fail(EACCES), equals(0, _AF_VSOCK)),
    # Large parts of the kernel that no bot needs.
    *rules("io_uring_setup bpf perf_event_open userfaultfd syslog", ABSENT),
]

WITHOUT_CGROUP = [
    # Nothing else shows how much a shared map still holds once a part of it is unmapped.
    *rules("mmap", fail(ENOMEM), has(3, _SHARED_AND_ANONYMOUS), above(1, SHARED_MAP_BYTES)),
    *rules("mmap", fail(ENOMEM), has(3, _SHARED_AND_ANONYMOUS), above(1, 0, upper_half=True)),
]

WITHOUT_NAMESPACES = [
    # Allow only a pair of connected streams, which can't be aimed elsewhere or carry descriptors.
    *rules("socket bind connect sendmsg sendmmsg", fail(EACCES)),
    *rules("socketpair", fail(EACCES), differs(0, _AF_UNIX)),
    *rules(
        "socketpair",
        fail(EACCES),
        differs(1, _SOCK_STREAM, _SOCKET_TYPE),
        differs(1, _SOCK_SEQPACKET, _SOCKET_TYPE),
    ),
    *rules("ioctl", fail(ENOTTY), equals(1, _SOCKET_IOCTLS, _IOCTL_KIND)),
    # The queues, semaphores and memory of other programs, which go by numbers that can be guessed.
    *rules("shmat shmctl msgsnd msgrcv msgctl semop semtimedop semctl mq_open mq_unlink", ABSENT),
    # What Landlock lets a program do to any file of its user's, at least in its first versions.
    *rules("chown fchown lchown fchownat utime utimes futimesat utimensat", PRETEND),
    *rules("setxattr lsetxattr fsetxattr getxattr lgetxattr", fail(EOPNOTSUPP)),
    *rules("removexattr lremovexattr fremovexattr listxattr llistxattr", fail(EOPNOTSUPP)),
    *rules("truncate", fail(EACCES)),
    *rules("open", fail(EACCES), equals(1, _O_TRUNC, _O_TRUNC | _O_ACCMODE)),
    *rules("openat", fail(EACCES), equals(2, _O_TRUNC, _O_TRUNC | _O_ACCMODE)),
    # This mode asks neither to read nor to write, so Landlock has nothing to refuse.
    *rules("open", fail(EACCES), has(1, _O_ACCMODE)),
    *rules("openat", fail(EACCES), has(2, _O_ACCMODE)),
    *rules("openat2 open_by_handle_at fchmodat2", ABSENT),
    # Ways to slow or signal the user's other processes.
    *rules("setpriority ioprio_set sched_setscheduler sched_setparam sched_setattr", PRETEND),
    *rules("prlimit64", fail(EPERM), differs(0, 0)),
    *rules("pidfd_open pidfd_send_signal", ABSENT),
    *rules("fcntl", fail(EPERM), equals(1, _F_SETOWN)),
    *rules("fcntl", fail(EPERM), equals(1, _F_SETOWN_EX)),
    # All of a program's processes stay in one group, so that one signal ends them.
    *rules("setsid setpgid", PRETEND),
]

ASK_LAUNCHER = rules(
    "chmod fchmod fchmodat kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo", ASK
)
"""The Landlock launcher decides these calls, since BPF can't tell whose the file or process is."""
ASK_LAUNCHER_IN_BUILD = [*ASK_LAUNCHER, *rules("openat", ASK, equals(2, _O_CLOEXEC))]
"""A compiler's helpers also read /proc/self in this mode. Asking each time would slow a bot."""


def base_rules(has_group: bool) -> list[Rule]:
    return COMMON if has_group else COMMON + WITHOUT_CGROUP
