#include "symbols/perf_map.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a container, the process names the file after the pid that it sees. */
static uint64_t innermost_pid(uint32_t pid)
{
    struct arena arena = {0};
    struct text rest = {0};
    uint64_t inner = pid;
    file_read(&arena, arena_format(&arena, "/proc/%u/status", pid), 1 << 20, &rest);
    for (struct text line, field; text_split(&rest, '\n', &line);)
        if (text_take_prefix(&line, "NSpid:\t"))
            while (text_split(&line, '\t', &field))
                text_to_unsigned(field, &inner);
    arena_free(&arena);
    return inner;
}

/* Anyone can write to /tmp, so the file must be ours, root's or the process's. */
static int open_trusted(const char *path, uint32_t pid)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return -1;
    char process_path[32];
    struct stat file;
    struct stat process;
    snprintf(process_path, sizeof process_path, "/proc/%u", pid);
    if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
        (file.st_uid == 0 || file.st_uid == geteuid() ||
         (stat(process_path, &process) == 0 && file.st_uid == process.st_uid)))
        return descriptor;
    close(descriptor);
    return -1;
}

int perf_map_open(uint32_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/root/tmp/perf-%u.map", pid, (unsigned)innermost_pid(pid));
    int descriptor = open_trusted(path, pid);
    snprintf(path, sizeof path, "/tmp/perf-%u.map", pid);
    return descriptor >= 0 ? descriptor : open_trusted(path, pid);
}

static bool take_hexadecimal(struct text *line, uint64_t *number)
{
    size_t length = 0;
    while (length < line->length && !ascii_is_space(line->start[length]))
        length++;
    struct text digits = {line->start, length};
    *line = text_trim((struct text){line->start + length, line->length - length});
    text_take_prefix(&digits, "0x");
    return text_to_unsigned_in(digits, 16, number);
}

static void add_line(struct text line, int64_t number, struct symbols *symbols)
{
    uint64_t start = 0;
    uint64_t size = 0;
    text_take_prefix(&line, BYTE_ORDER_MARK);
    if (take_hexadecimal(&line, &start) && take_hexadecimal(&line, &size) && size && line.length)
        symbols_add(symbols, start, size, arena_copy(symbols->arena, line.start, line.length),
                    number);
}

void perf_map_read(int descriptor, struct symbols *symbols)
{
    FILE *file = descriptor < 0 ? NULL : fdopen(dup(descriptor), "r");
    if (!file)
        return;
    char *bytes = NULL;
    size_t capacity = 0;
    int64_t number = 0;
    while (getline(&bytes, &capacity, file) > 0)
        for (struct text rest = text_of(bytes), line; text_split(&rest, '\r', &line);)
            add_line(text_trim(line), number++, symbols);
    free(bytes);
    fclose(file);
}
