#include "run/input.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK = 65536
};

static int fail_to_keep(tally_error *error)
{
    return FAIL(error, errno,
                "cannot keep standard input for the next run: %s; redirect it from a file",
                strerror(errno));
}

static int open_spool(struct repeated_input *input, tally_error *error)
{
    input->spool = file_open_temporary();
    if (input->spool < 0)
        return fail_to_keep(error);
    input->kind = INPUT_STREAM;
    return 0;
}

static int classify(struct repeated_input *input, tally_error *error)
{
    /* If Tally started without one, the number may since have gone to a file of its own. */
    if (fcntl(STDIN_FILENO, F_GETFD) != 0)
        input->kind = INPUT_CLOSED;
    else if (isatty(STDIN_FILENO))
        input->kind = INPUT_TERMINAL;
    else if ((input->start = lseek(STDIN_FILENO, 0, SEEK_CUR)) >= 0)
        input->kind = INPUT_FILE;
    else
        return open_spool(input, error);
    return 0;
}

static int begin_stream(struct repeated_input *input)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return -1;
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    input->feed = ends[1];
    input->fed = 0;
    input->feeding = true;
    return ends[0];
}

int input_begin(struct repeated_input *input, int *descriptor, tally_error *error)
{
    *descriptor = -1;
    if (input->kind == INPUT_UNSEEN && classify(input, error))
        return -1;
    if (input->kind == INPUT_CLOSED)
        return 0;
    if (input->kind == INPUT_FILE)
        return lseek(STDIN_FILENO, input->start, SEEK_SET) < 0 ? fail_to_keep(error) : 0;
    *descriptor =
        input->kind == INPUT_STREAM ? begin_stream(input) : open("/dev/null", O_RDONLY | O_CLOEXEC);
    return *descriptor < 0 ? fail_to_keep(error) : 0;
}

static bool needs_more(const struct repeated_input *input)
{
    return input->fed == input->spooled && !input->exhausted;
}

struct pollfd input_awaited(const struct repeated_input *input)
{
    if (!input || !input->feeding)
        return (struct pollfd){.fd = -1};
    return needs_more(input) ? (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}
                             : (struct pollfd){.fd = input->feed, .events = POLLOUT};
}

static int spool_more(struct repeated_input *input, char *chunk, tally_error *error)
{
    ssize_t length = read(STDIN_FILENO, chunk, CHUNK);
    if (length < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : fail_to_keep(error);
    if (file_write_all(input->spool, (struct text){chunk, (size_t)length}))
        return fail_to_keep(error);
    input->spooled += length;
    input->exhausted = !length;
    return 0;
}

int input_feed(struct repeated_input *input, tally_error *error)
{
    char chunk[CHUNK];
    if (needs_more(input))
        return spool_more(input, chunk, error);
    ssize_t length = pread(input->spool, chunk, sizeof chunk, input->fed);
    if (length < 0)
        return fail_to_keep(error);
    ssize_t written = length ? write(input->feed, chunk, (size_t)length) : 0;
    if (written > 0)
        input->fed += written;
    else if (!written || errno != EAGAIN)
        input_end(input);
    return 0;
}

void input_end(struct repeated_input *input)
{
    if (!input || !input->feeding)
        return;
    close(input->feed);
    input->feeding = false;
}

void input_close(struct repeated_input *input)
{
    input_end(input);
    if (input->kind == INPUT_STREAM)
        close(input->spool);
    *input = (struct repeated_input){0};
}
