/* Preloaded into arena and its workers. Counts the calls that would change anything under one
 * folder. At the chosen one it kills the command, or answers ENOSPC from then on.
 * All processes share the count, through the file that CRASH_STATE names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define SIZE 4096

enum { OFF, KILL, FULL };
enum { FREES, TAKES_SPACE };
enum { ALWAYS, IF_NEW, IF_THERE };
/* The same as `State` in harness.py. */
static struct { int mode, at, count, command; char folder[SIZE], calls[SIZE][200]; } *state;

__attribute__((constructor)) static void attach(void) {
    const char *file = getenv("CRASH_STATE");
    int fd = file ? REAL(open64)(file, O_RDWR) : -1;
    if (fd < 0) return;
    state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

/* `name` is relative to the folder `fd`. With no name, `fd` is the file itself. */
static int is_watched(int fd, const char *name, char *path) {
    char link[64] = "/proc/self/cwd";
    ssize_t length = 0;
    if (!state || state->mode == OFF) return 0;
    if (fd != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (!(name && *name == '/') && (length = readlink(link, path, SIZE / 2)) < 0) return 0;
    snprintf(path + length, SIZE - length, "%s%s", name && length ? "/" : "", name ? name : "");
    return !strncmp(path, state->folder, strlen(state->folder));
}

static int fails(const char *call, int fd, const char *name, int space, int when) {
    char path[SIZE];
    struct stat status;
    if (!is_watched(fd, name, path) || (state->mode == FULL && space == FREES)) return 0;
    if (when != ALWAYS && (lstat(path, &status) == 0) != (when == IF_THERE)) return 0;
    int number = __atomic_add_fetch(&state->count, 1, __ATOMIC_SEQ_CST);
    if (number < SIZE)
        snprintf(state->calls[number], 200, "%s %.150s", call, path + strlen(state->folder));
    if (!state->at || number < state->at) return 0;
    if (state->mode == FULL) return errno = ENOSPC, 1;
    if (number == state->at) {
        kill(state->command, SIGKILL);
        kill(getpid(), SIGKILL);
    }
    return 0;
}

#define WRAP(type, call, parameters, arguments, fd, name, space, when) \
    type call parameters { return fails(#call, fd, name, space, when) ? -1 : REAL(call) arguments; }
#define ON_FILE(type, call, parameters, arguments) \
    WRAP(type, call, parameters, arguments, fd, NULL, TAKES_SPACE, ALWAYS)
#define ON_PATH(call, parameters, arguments, space, when) \
    WRAP(int, call, parameters, arguments, AT_FDCWD, path, space, when)

ON_FILE(ssize_t, write, (int fd, const void *data, size_t n), (fd, data, n))
ON_FILE(ssize_t, pwrite, (int fd, const void *data, size_t n, off_t at), (fd, data, n, at))
ON_FILE(ssize_t, pwrite64, (int fd, const void *data, size_t n, off64_t at), (fd, data, n, at))
ON_FILE(ssize_t, sendfile64, (int fd, int from, off64_t *at, size_t n), (fd, from, at, n))
ON_FILE(ssize_t, copy_file_range,
        (int from, off64_t *at, int fd, off64_t *to, size_t n, unsigned flags),
        (from, at, fd, to, n, flags))
ON_FILE(int, fsync, (int fd), (fd))
ON_FILE(int, fdatasync, (int fd), (fd))
WRAP(int, ftruncate64, (int fd, off64_t n), (fd, n), fd, NULL, FREES, ALWAYS)
WRAP(int, unlinkat, (int fd, const char *path, int how), (fd, path, how), fd, path, FREES, IF_THERE)
ON_PATH(mkdir, (const char *path, mode_t mode), (path, mode), TAKES_SPACE, IF_NEW)
ON_PATH(rename, (const char *from, const char *path), (from, path), TAKES_SPACE, ALWAYS)
ON_PATH(link, (const char *from, const char *path), (from, path), TAKES_SPACE, IF_NEW)
ON_PATH(symlink, (const char *to, const char *path), (to, path), TAKES_SPACE, IF_NEW)
ON_PATH(chmod, (const char *path, mode_t mode), (path, mode), FREES, IF_THERE)
ON_PATH(unlink, (const char *path), (path), FREES, IF_THERE)
ON_PATH(rmdir, (const char *path), (path), FREES, IF_THERE)

#define OPEN(call) \
    int call(const char *path, int flags, ...) { \
        va_list more; \
        va_start(more, flags); \
        mode_t mode = va_arg(more, mode_t); \
        va_end(more); \
        int creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE; \
        if (creates && fails("create", AT_FDCWD, path, TAKES_SPACE, IF_NEW)) return -1; \
        if (flags & O_TRUNC) fails("truncate", AT_FDCWD, path, FREES, IF_THERE); \
        return REAL(call)(path, flags, mode); \
    }
OPEN(open)
OPEN(open64)

int statvfs64(const char *name, struct statvfs64 *found) {
    char path[SIZE];
    int result = REAL(statvfs64)(name, found);
    int is_full = state && state->mode == FULL && state->at && state->count >= state->at;
    if (!result && is_full && is_watched(AT_FDCWD, name, path))
        found->f_bfree = found->f_bavail = 0;
    return result;
}
