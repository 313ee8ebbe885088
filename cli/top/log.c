#include "top/log.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The path itself, or else STEM-2.csv and so on. */
static const char *unused_name(struct arena *arena, const char *path)
{
    struct text stem = text_of(path);
    text_take_suffix(&stem, ".csv");
    for (unsigned number = 2; access(path, F_OK) == 0; number++)
        path = arena_format(arena, "%.*s-%u.csv", TEXT_ARGUMENT(stem), number);
    return path;
}

static const char *dated_name(struct arena *arena)
{
    char name[64];
    time_t now = time(NULL);
    strftime(name, sizeof name, "tally-top-%Y%m%d-%H%M%S.csv", localtime(&now));
    return arena_string(arena, name);
}

static int open_file(struct log *log, tally_error *error)
{
    if (!log->first_path && log->path) {
        log->first_path = log->path;
    } else {
        log->first_path = log->first_path ? log->first_path : dated_name(log->arena);
        log->path = unused_name(log->arena, log->first_path);
    }
    struct output_options options = {.path = log->path, .csv = true};
    tally_error failure;
    if (output_open(&log->output, log->arena, &options, STDOUT_FILENO, true, &failure))
        return FAIL(error, failure.code, "cannot log to %s: %s; name another file with --log",
                    log->path, strerror(failure.code));
    log->writer = (struct result_writer){.output = &log->output};
    log->opened = true;
    return 0;
}

int log_toggle(struct log *log, tally_error *error)
{
    if (!log->opened && open_file(log, error))
        return -1;
    log->on = !log->on;
    return 0;
}

/* A pipe or a device has no neighbours to go on in. */
static bool needs_next_file(const struct log *log, size_t group)
{
    struct stat status;
    return log->writer.started && log->group != group &&
           fstat(log->output.descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

int log_write(struct log *log, struct top_counting *counting, size_t group, tally_error *error)
{
    if (!log->on)
        return 0;
    bool failed = needs_next_file(log, group) && (log_close(log, error) || open_file(log, error));
    log->group = group;
    log->on = !failed && result_write_interval(&log->writer, &counting->result,
                                               counting_rows(counting, FOLD_CPU), error) == 0;
    return log->on ? 0 : -1;
}

int log_close(struct log *log, tally_error *error)
{
    if (!log->opened)
        return 0;
    log->opened = false;
    return output_close(&log->output, error);
}
