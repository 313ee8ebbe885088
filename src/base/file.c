#include "base/file.h"

#include "base/buffer.h"
#include "base/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_with(int code)
{
    errno = code;
    return -1;
}

static int read_all(int descriptor, size_t limit, struct buffer *buffer)
{
    /* Most files are sysfs attributes, which are far smaller than the size that they claim. */
    char chunk[16384];
    for (;;) {
        ssize_t length = read(descriptor, chunk, sizeof chunk);
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return -1;
        if (length == 0)
            return buffer_string(buffer) ? 0 : fail_with(ENOMEM);
        if ((size_t)length > limit - buffer->length)
            return fail_with(EFBIG);
        buffer_add_text(buffer, (struct text){chunk, (size_t)length});
        if (buffer->failed)
            return fail_with(ENOMEM);
    }
}

int file_read(struct arena *arena, const char *path, size_t limit, struct text *contents)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    struct buffer buffer = {.arena = arena};
    int failure = read_all(descriptor, limit, &buffer) ? errno : 0;
    close(descriptor);
    *contents = (struct text){buffer.bytes, buffer.length};
    return failure ? fail_with(failure) : 0;
}

int file_write_all(int descriptor, struct text contents)
{
    while (contents.length) {
        ssize_t written = write(descriptor, contents.start, contents.length);
        /* Any program that shares a pipe or a terminal can make it non-blocking. */
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return -1;
        if (written > 0)
            contents = (struct text){contents.start + written, contents.length - (size_t)written};
    }
    return 0;
}

struct replacement {
    char target[PATH_MAX], temporary[PATH_MAX];
};

/* Creates a file beside the target, since a rename cannot cross file systems. */
static int create_temporary(const char *path, struct replacement *names)
{
    struct stat old;
    bool exists = realpath(path, names->target) && stat(names->target, &old) == 0;
    if (exists && faccessat(AT_FDCWD, names->target, W_OK, AT_EACCESS))
        return -1;
    if (!exists && snprintf(names->target, PATH_MAX, "%s", path) >= PATH_MAX)
        return fail_with(ENAMETOOLONG);
    const char *slash = strrchr(names->target, '/');
    int folder_length = slash ? (int)(slash + 1 - names->target) : 0;
    if (snprintf(names->temporary, PATH_MAX, "%.*s.tally-%d-%llx", folder_length, names->target,
                 getpid(), (unsigned long long)clock_nanoseconds()) >= PATH_MAX)
        return fail_with(ENAMETOOLONG);
    int descriptor = open(names->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
    /* Gives back what the umask took. Some file systems have no modes, which is no failure. */
    if (descriptor >= 0 && exists)
        (void)fchmod(descriptor, old.st_mode & ACCESSPERMS);
    return descriptor;
}

int file_check_replaceable(const char *path)
{
    struct replacement names;
    int descriptor = create_temporary(path, &names);
    if (descriptor < 0)
        return -1;
    close(descriptor);
    return unlink(names.temporary);
}

int file_replace(const char *path, struct text contents)
{
    struct replacement names;
    int descriptor = create_temporary(path, &names);
    if (descriptor < 0)
        return -1;
    int failure = file_write_all(descriptor, contents) ? errno : 0;
    if (close(descriptor) && !failure)
        failure = errno;
    if (!failure && rename(names.temporary, names.target))
        failure = errno;
    if (!failure)
        return 0;
    unlink(names.temporary);
    return fail_with(failure);
}

int file_open_temporary(void)
{
    FILE *file = tmpfile();
    if (!file)
        return -1;
    int descriptor = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    int failure = errno;
    fclose(file);
    return descriptor < 0 ? fail_with(failure) : descriptor;
}
