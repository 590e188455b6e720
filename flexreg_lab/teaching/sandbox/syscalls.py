"""The system calls that a notebook may make on Linux. Every other one fails.

Landlock guards files, but on older kernels it says nothing of sockets, signals or truncation, and
on none of permissions or timestamps. An allow-list covers these alike on every kernel, and calls
that later kernels add are refused without anyone having to think of them.
"""

import errno
import fcntl
import os
import socket
import termios
from contextlib import suppress

from seccompy import Action, ArgCmp, CmpOp, Filter

HARMLESS = """
    brk mmap mremap munmap mprotect madvise membarrier futex rseq set_robust_list exit exit_group
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 sendfile
    fsync fdatasync ftruncate getdents64 getcwd chdir fchdir
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    select pselect6 poll ppoll epoll_create1 epoll_ctl epoll_wait epoll_pwait
    sendto recvfrom getsockname
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer pause
    time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep times getrusage
    getpid getppid gettid getuid geteuid getgid getegid getrlimit getrandom getcpu
    sched_yield sched_getaffinity sysinfo uname
"""
# Copying a file ends with these. They report success and change nothing.
IGNORED = "chmod fchmod fchmodat utimensat"
FLAGS_ARGUMENT = {"open": 1, "openat": 2}
CLONE_THREAD = 0x10000
SOCKET_TYPE_MASK = 0xF


def restrict_system_calls() -> None:
    """Install the filter in this process, for good."""
    rules = Filter(default=Action.ERRNO | errno.EPERM)

    def allow(name: str, *conditions: ArgCmp) -> None:
        with suppress(ValueError):  # ARM has only the newer of two equivalent calls
            rules.allow(name, args=conditions)

    for name in HARMLESS.split():
        allow(name)
    for name in IGNORED.split():
        with suppress(ValueError):
            rules.errno(name, 0)

    # Before its third version, Landlock lets a file be truncated while opening it to read.
    for name, flags in FLAGS_ARGUMENT.items():
        allow(name, ArgCmp(flags, CmpOp.MASKED_EQ, os.O_RDONLY, os.O_ACCMODE | os.O_TRUNC))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, ArgCmp(flags, CmpOp.MASKED_EQ, mode, os.O_ACCMODE))

    # Threads but no processes. A filter cannot read clone3's flags; libc falls back on clone.
    allow("clone", ArgCmp(0, CmpOp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    rules.errno("clone3", errno.ENOSYS)
    for name in ("kill", "tgkill"):
        allow(name, ArgCmp(0, CmpOp.EQ, os.getpid()))
    allow("prlimit64", ArgCmp(0, CmpOp.EQ, 0), ArgCmp(2, CmpOp.EQ, 0))  # read, never raise

    # asyncio talks to itself through a connected pair, which can reach nobody else.
    allow(
        "socketpair",
        ArgCmp(0, CmpOp.EQ, socket.AF_UNIX),
        ArgCmp(1, CmpOp.MASKED_EQ, socket.SOCK_STREAM, SOCKET_TYPE_MASK),
    )
    # Other fcntl and ioctl commands can have a signal sent to any process.
    for command in ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL"):
        allow("fcntl", ArgCmp(1, CmpOp.EQ, getattr(fcntl, f"F_{command}")))
    for request in (termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX):
        allow("ioctl", ArgCmp(1, CmpOp.EQ, request))
    rules.errno("ioctl", errno.ENOTTY)
    rules.load()
