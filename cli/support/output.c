/* The destination: a standard stream, a file written in place, or one replaced as a whole. */
#include "support/output.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static enum output_format format_of_path(const char *path)
{
    static const struct {
        const char *extension;
        enum output_format format;
    } known[] = {{".json", FORMAT_JSON},   {".jsonl", FORMAT_JSON}, {".csv", FORMAT_CSV},
                 {".md", FORMAT_MARKDOWN}, {".html", FORMAT_HTML},  {".htm", FORMAT_HTML}};
    struct text name = text_of(path ? path : "");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_take_suffix(&name, known[i].extension))
            return known[i].format;
    return FORMAT_TEXT;
}

static int choose_format(struct output *output, const struct output_options *options,
                         tally_error *error)
{
    bool csv = options->csv || options->separator;
    if (csv && options->json)
        return FAIL(error, EINVAL, "choose one of JSON and CSV");
    output->format = options->json ? FORMAT_JSON : csv ? FORMAT_CSV : format_of_path(options->path);
    output->separator = options->separator ? options->separator : ",";
    if (strcmp(output->separator, "\\t") == 0)
        output->separator = "\t";
    if (strpbrk(output->separator, "\"\r\n"))
        return FAIL(error, EINVAL, "a quote or a line end cannot separate fields; try -x ';'");
    return 0;
}

bool colour_is_declined(void)
{
    const char *setting = getenv("NO_COLOR");
    return setting && *setting;
}

static void look_at_terminal(struct output *output)
{
    struct winsize size;
    if (output->format != FORMAT_TEXT || ioctl(output->descriptor, TIOCGWINSZ, &size))
        return;
    const char *terminal = getenv("TERM");
    output->colour = !colour_is_declined() && !(terminal && strcmp(terminal, "dumb") == 0);
    output->width = size.ws_col;
}

static int cannot_write(const struct output *output, tally_error *error)
{
    return FAIL(error, errno, "cannot write %s: %s%s", output->path ? output->path : "the output",
                strerror(errno), output->path ? "; choose another file" : "");
}

/* A path such as /dev/stdout may lead to a regular file, which is then not ours to replace. */
static int standard_stream_at(const struct stat *file)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat stream;
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return descriptor;
    }
    return -1;
}

static int open_path(struct output *output, bool streaming, tally_error *error)
{
    struct stat file;
    bool exists = stat(output->path, &file) == 0;
    int stream = exists ? standard_stream_at(&file) : -1;
    output->descriptor = -1;
    if (stream >= 0)
        output->descriptor = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    else if (streaming || (exists && !S_ISREG(file.st_mode)))
        output->descriptor = open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    else
        return file_check_replaceable(output->path) ? cannot_write(output, error) : 0;
    output->holds_old_contents = stream < 0 && exists && S_ISREG(file.st_mode);
    return output->descriptor < 0 ? cannot_write(output, error) : 0;
}

int output_open(struct output *output, struct arena *arena, const struct output_options *options,
                int standard_descriptor, bool streaming, tally_error *error)
{
    *output = (struct output){
        .pending.arena = arena, .descriptor = standard_descriptor, .streaming = streaming};
    if (choose_format(output, options, error))
        return -1;
    if (options->path && strcmp(options->path, "-") == 0)
        output->descriptor = STDOUT_FILENO;
    else
        output->path = options->path;
    if (output->path && open_path(output, streaming && output->format != FORMAT_HTML, error))
        return -1;
    look_at_terminal(output);
    return 0;
}

static struct text pending_text(const struct output *output)
{
    return (struct text){output->pending.bytes, output->pending.length};
}

int output_flush(struct output *output, tally_error *error)
{
    if (output->descriptor < 0)
        return 0;
    /* Emptied only now, so that a run that fails to start leaves the earlier file whole. */
    if (output->holds_old_contents && ftruncate(output->descriptor, 0))
        return cannot_write(output, error);
    output->holds_old_contents = false;
    if (file_write_all(output->descriptor, pending_text(output)))
        return cannot_write(output, error);
    output->pending.length = 0;
    return 0;
}

int output_close(struct output *output, tally_error *error)
{
    int failed = output_flush(output, error);
    if (output->path && output->descriptor < 0 && file_replace(output->path, pending_text(output)))
        failed = cannot_write(output, error);
    if (failed && output->path)
        (void)file_write_all(STDERR_FILENO, pending_text(output));
    output_abandon(output);
    return failed;
}

void output_abandon(struct output *output)
{
    if (output->path && output->descriptor >= 0)
        close(output->descriptor);
    output->path = NULL;
    output->descriptor = -1;
    output->pending.length = 0;
}
