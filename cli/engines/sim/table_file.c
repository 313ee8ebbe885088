#include "engines/sim/table_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LOG_LIMIT = 1 << 24 /* a failure is followed by the stack of every thread */
};

int table_file_open(struct table_file *file, tally_error *error)
{
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < sizeof(struct sim_table))
        return FAIL(error, EFBIG, "--sim needs a file size limit (ulimit -f) above %zu MB",
                    sizeof(struct sim_table) >> 20);
    /* Only the pages that get used take memory. */
    void *mapped = MAP_FAILED;
    int descriptor = memfd_create("tally-table", 0);
    if (descriptor >= 0 && ftruncate(descriptor, sizeof(struct sim_table)) == 0)
        mapped =
            mmap(NULL, sizeof(struct sim_table), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED) {
        int cause = errno;
        if (descriptor >= 0)
            close(descriptor);
        return FAIL(error, cause, "cannot share memory with the simulator: %s", strerror(cause));
    }
    fcntl(descriptor, F_SETFL, O_APPEND);
    *file = (struct table_file){descriptor, mapped};
    file->table->version = TABLE_VERSION;
    return 0;
}

void table_file_close(struct table_file *file)
{
    munmap(file->table, sizeof *file->table);
    close(file->descriptor);
}

struct text table_file_log(const struct table_file *file, struct arena *arena)
{
    off_t length = lseek(file->descriptor, 0, SEEK_END) - (off_t)sizeof *file->table;
    if (length <= 0)
        return text_of("");
    off_t skipped = length > LOG_LIMIT ? length - LOG_LIMIT : 0;
    size_t wanted = (size_t)(length - skipped);
    char *log = ARENA_NEW(arena, char, wanted);
    ssize_t got = pread(file->descriptor, log, wanted, (off_t)sizeof *file->table + skipped);
    return (struct text){log, got > 0 ? (size_t)got : 0};
}
