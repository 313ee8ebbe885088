#include "linux/own_files.h"

#include "base/guest.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    /* A higher number would make the kernel's table of descriptors, which forks copy, larger. */
    DESCRIPTOR_LIMIT = 1024,
    LINK_PATH_SIZE = 32,
};

static char program_path[PATH_MAX];

int own_files_put_aside(int descriptor)
{
    struct rlimit limit = {0};
    KERNEL(getrlimit, RLIMIT_NOFILE, &limit);
    for (int number = limit.rlim_cur < DESCRIPTOR_LIMIT ? (int)limit.rlim_cur : DESCRIPTOR_LIMIT;
         number-- > 0;) {
        if (KERNEL(fcntl, number, F_GETFD) != -EBADF)
            continue;
        long moved = KERNEL(fcntl, descriptor, F_DUPFD, number);
        if (!is_failure(moved)) {
            KERNEL(close, descriptor);
            return (int)moved;
        }
    }
    refuse("left the simulator no file descriptor; raise the limit (ulimit -n)");
}

void own_files_name_program(int descriptor)
{
    char link[LINK_PATH_SIZE];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    KERNEL(readlinkat, AT_FDCWD, link, program_path, sizeof program_path - 1);
}

const char *own_files_resolve(const char *path)
{
    static const char proc[] = "/proc/";
    if (strncmp(path, proc, strlen(proc)) != 0 || !*program_path)
        return path;
    const char *rest = path + strlen(proc);
    char *after_number = NULL;
    long number = strtol(rest, &after_number, 10);
    bool is_own = strcmp(rest, "self/exe") == 0 || strcmp(rest, "thread-self/exe") == 0 ||
                  (strcmp(after_number, "/exe") == 0 && number == KERNEL(getpid));
    return is_own ? program_path : path;
}

static bool names_program(uint64_t guest_path)
{
    char path[LINK_PATH_SIZE];
    return guest_read_string(path, guest_path, sizeof path) == 0 && own_files_resolve(path) != path;
}

/* The arguments are readlink's. */
static bool read_link(const uint64_t *arguments, long *result)
{
    if ((int)arguments[2] <= 0 || !names_program(arguments[0]))
        return false;
    size_t size = strnlen(program_path, (size_t)(int)arguments[2]);
    *result = guest_write(arguments[1], program_path, size) ? (long)size : -EFAULT;
    return true;
}

static void redirect(uint64_t *path, bool follows_links)
{
    if (follows_links && names_program(*path))
        *path = (uint64_t)program_path;
}

static long close_around(unsigned own, const uint64_t *arguments)
{
    unsigned first = (unsigned)arguments[0];
    unsigned last = (unsigned)arguments[1];
    long result = first < own ? KERNEL(close_range, first, own - 1, arguments[2]) : 0;
    return result == 0 && own < last ? KERNEL(close_range, own + 1, last, arguments[2]) : result;
}

bool own_files_intercept(struct process *process, long number, uint64_t *arguments, long *result)
{
    unsigned own = (unsigned)process->counts_file;
    bool is_on_own = (unsigned)arguments[0] == own;
    switch (number) {
    case SYS_readlink:
        return read_link(arguments, result);
    case SYS_readlinkat:
        return read_link(arguments + 1, result);
    case SYS_open:
        redirect(&arguments[0], !(arguments[1] & O_NOFOLLOW));
        return false;
    case SYS_stat:
        redirect(&arguments[0], true);
        return false;
    case SYS_openat:
        redirect(&arguments[1], !(arguments[2] & O_NOFOLLOW));
        return false;
    case SYS_newfstatat:
    case SYS_statx:
        redirect(&arguments[1], !(arguments[number == SYS_statx ? 2 : 3] & AT_SYMLINK_NOFOLLOW));
        break;
    case SYS_close_range:
        if ((unsigned)arguments[0] > own || (unsigned)arguments[1] < own)
            return false;
        *result = close_around(own, arguments);
        return true;
    case SYS_dup2:
    case SYS_dup3:
        if ((unsigned)arguments[1] == own && !is_on_own)
            process->counts_file = own_files_put_aside(process->counts_file);
        break;
    case SYS_close:
    case SYS_dup:
    case SYS_fcntl:
    case SYS_fstat:
    case SYS_ioctl:
    case SYS_read:
    case SYS_write:
        break;
    default:
        return false;
    }
    if (is_on_own)
        arguments[0] = (uint64_t)-1;
    return false;
}
