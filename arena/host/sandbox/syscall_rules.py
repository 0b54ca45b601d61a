"""List the system calls that a sandboxed program is denied, and why."""

from errno import EACCES, ENOMEM, ENOTTY, EOPNOTSUPP, EPERM

from arena.host.os import SHARED_MAP_BYTES
from arena.host.sandbox.seccomp import (
    ABSENT,
    ASK,
    FAKE_SUCCESS,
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
    # Keep a bot on its core, or its threads could run in parallel on others.
    *rules("sched_setaffinity", FAKE_SUCCESS),
    # Refuse memory that no process reports as resident, or keep it to a known size.
    *rules("memfd_create memfd_secret shmget msgget semget vmsplice", ABSENT),
    *rules("mmap", fail(ENOMEM), has(3, _MAP_HUGETLB)),
    *rules("setsockopt", FAKE_SUCCESS, equals(1, _SOL_SOCKET), equals(2, _SO_SNDBUF)),
    *rules("setsockopt", FAKE_SUCCESS, equals(1, _SOL_SOCKET), equals(2, _SO_RCVBUF)),
    *rules("fcntl", FAKE_SUCCESS, equals(1, _F_SETPIPE_SZ)),
    # Stop a process or thread from hiding its open files from the meter.
    *rules("prctl", FAKE_SUCCESS, equals(0, _PR_SET_DUMPABLE)),
    *rules("clone", ABSENT, equals(0, _CLONE_THREAD, _CLONE_THREAD | _CLONE_FILES)),
    *rules("close_range", ABSENT, has(2, _CLOSE_RANGE_UNSHARE)),
    # Stop a bot from storing memory in the sandbox's init process, which is not measured.
    *rules("ptrace process_vm_readv process_vm_writev", ABSENT),
    # Refuse calls that allocate disk space faster than it is sampled. libc falls back to writing.
    *rules("fallocate", fail(EOPNOTSUPP)),
    *rules(
        "ioctl",
        fail(ENOTTY),
        differs(1, _STREAM_IOCTLS, _IOCTL_KIND),
        differs(1, _SOCKET_IOCTLS, _IOCTL_KIND),
    ),
    # Disable locks, watches and keys, through which bots in different sandboxes could communicate.
    *rules("flock", FAKE_SUCCESS),
    *(rule for lock in _F_LOCKS for rule in rules("fcntl", FAKE_SUCCESS, equals(1, lock))),
    *rules("inotify_init inotify_init1 fanotify_init add_key request_key keyctl", ABSENT),
    # Refuse new namespaces, which allow mounts. BPF can't read clone3's flags, so libc uses clone.
    *rules("unshare setns clone3", ABSENT),
    *rules("clone", ABSENT, has(0, _CLONE_NEWUSER)),
    # Refuse vsock sockets, which network namespaces don't confine.
    *rules("socket", fail(EACCES), equals(0, _AF_VSOCK)),
    # Disable large parts of the kernel that no bot needs.
    *rules("io_uring_setup bpf perf_event_open userfaultfd syslog", ABSENT),
]

WITHOUT_CGROUP = [
    # Cap shared maps: only a control group can measure a map after part of it is unmapped.
    *rules("mmap", fail(ENOMEM), has(3, _SHARED_AND_ANONYMOUS), above(1, SHARED_MAP_BYTES)),
    *rules("mmap", fail(ENOMEM), has(3, _SHARED_AND_ANONYMOUS), above(1, 0, upper_half=True)),
]

WITHOUT_NAMESPACES = [
    # Allow only connected stream pairs, which can't reach other addresses or carry descriptors.
    *rules("socket bind connect sendmsg sendmmsg", fail(EACCES)),
    *rules("socketpair", fail(EACCES), differs(0, _AF_UNIX)),
    *rules(
        "socketpair",
        fail(EACCES),
        differs(1, _SOCK_STREAM, _SOCKET_TYPE),
        differs(1, _SOCK_SEQPACKET, _SOCKET_TYPE),
    ),
    *rules("ioctl", fail(ENOTTY), equals(1, _SOCKET_IOCTLS, _IOCTL_KIND)),
    # Block access to other programs' queues, semaphores and shared memory, whose ids are guessable.
    *rules("shmat shmctl msgsnd msgrcv msgctl semop semtimedop semctl mq_open mq_unlink", ABSENT),
    # Block what Landlock, at least in early versions, allows on any file that the user owns.
    *rules("chown fchown lchown fchownat utime utimes futimesat utimensat", FAKE_SUCCESS),
    *rules("setxattr lsetxattr fsetxattr getxattr lgetxattr", fail(EOPNOTSUPP)),
    *rules("removexattr lremovexattr fremovexattr listxattr llistxattr", fail(EOPNOTSUPP)),
    *rules("truncate", fail(EACCES)),
    *rules("open", fail(EACCES), equals(1, _O_TRUNC, _O_TRUNC | _O_ACCMODE)),
    *rules("openat", fail(EACCES), equals(2, _O_TRUNC, _O_TRUNC | _O_ACCMODE)),
    # Refuse access mode 3, which requests neither read nor write and so bypasses Landlock.
    *rules("open", fail(EACCES), has(1, _O_ACCMODE)),
    *rules("openat", fail(EACCES), has(2, _O_ACCMODE)),
    *rules("openat2 open_by_handle_at fchmodat2", ABSENT),
    # Stop a bot from slowing or signalling the user's other processes.
    *rules("setpriority ioprio_set sched_setscheduler sched_setparam sched_setattr", FAKE_SUCCESS),
    *rules("prlimit64", fail(EPERM), differs(0, 0)),
    *rules("pidfd_open pidfd_send_signal", ABSENT),
    *rules("fcntl", fail(EPERM), equals(1, _F_SETOWN)),
    *rules("fcntl", fail(EPERM), equals(1, _F_SETOWN_EX)),
    # Keep all of a program's processes in one group, so that one signal kills them.
    *rules("setsid setpgid", FAKE_SUCCESS),
]

ASK_LAUNCHER = rules(
    "chmod fchmod fchmodat kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo", ASK
)
"""The Landlock launcher decides these calls, since BPF can't check who owns a file or process."""
ASK_LAUNCHER_IN_BUILD = [*ASK_LAUNCHER, *rules("openat", ASK, equals(2, _O_CLOEXEC))]
"""Adds `openat`, for compiler subprocesses that read /proc/self. It would be too slow for bots."""


def base_rules(has_group: bool) -> list[Rule]:
    return COMMON if has_group else COMMON + WITHOUT_CGROUP
