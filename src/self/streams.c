#include "self/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int streams_avoid(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    if (moved < 0)
        errno = EMFILE;
    return moved;
}

unsigned streams_reserve(void)
{
    unsigned reserved = 0;
    for (int stream = 0; stream <= STDERR_FILENO; stream++) {
        int filler = fcntl(stream, F_GETFD) < 0 ? open("/", O_PATH | O_CLOEXEC) : -1;
        if (filler > STDERR_FILENO)
            close(filler);
        else if (filler >= 0)
            reserved |= 1U << filler;
    }
    return reserved;
}

void streams_release(unsigned reserved)
{
    /* Another thread may have put a file of its own there meanwhile. */
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (reserved >> stream & 1 && fcntl(stream, F_GETFL) == O_PATH)
            close(stream);
}
