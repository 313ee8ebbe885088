#include "region/file.h"

#include "region/ticks.h"
#include "self/streams.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GROWTH_STEP = 4096,
    NAME_ATTEMPTS = 100
};

/* A process keeps its id across an exec, and other hosts have the same ids. 0 or an errno value. */
static int create_unique(struct region_file *file, const char *folder)
{
    char suffix[24] = "", *path;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        if (asprintf(&path, "%s/tally-%d%s" REGION_SUFFIX, folder, getpid(), suffix) < 0)
            return ENOMEM;
        int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666), code = errno;
        if (descriptor >= 0) {
            file->path = path;
            file->descriptor = streams_avoid(descriptor);
            return file->descriptor < 0 ? errno : 0;
        }
        free(path);
        if (code != EEXIST)
            return code;
        snprintf(suffix, sizeof suffix, "-%" PRIu64, ticks_now());
    }
    return EEXIST;
}

/* The program may have closed the descriptor, and got its number for a file of its own. */
static bool is_this_file(const struct region_file *file, int descriptor)
{
    struct stat status;
    return !fstat(descriptor, &status) && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

static bool keep_open(struct region_file *file)
{
    if (is_this_file(file, file->descriptor))
        return true;
    file->descriptor = streams_avoid(open(file->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW));
    if (file->descriptor >= 0 && !is_this_file(file, file->descriptor)) {
        close(file->descriptor);
        file->descriptor = -1;
    }
    return file->descriptor >= 0;
}

/* Mappings start small, since they count against `ulimit -v`, and `ulimit -l` under mlockall. */
static size_t mapping_size(size_t index)
{
    return (size_t)REGION_FILE_LIMIT >> 2 * (REGION_FILE_MAPPINGS - 1 - index);
}

static int map(struct region_file *file, size_t size)
{
    size_t index = 0;
    while (mapping_size(index) < size)
        index++;
    if (file->mappings[index])
        return 0;
    void *start =
        mmap(NULL, mapping_size(index), PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    if (start == MAP_FAILED)
        return errno;
    file->header = file->mappings[index] = start;
    return 0;
}

/* Writing to a hole on a full disk raises SIGBUS, and growing past `ulimit -f` raises SIGXFSZ. */
static int make_room(struct region_file *file, size_t needed)
{
    if (needed <= file->allocated)
        return 0;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    size_t most = limit.rlim_cur < REGION_FILE_LIMIT ? limit.rlim_cur : REGION_FILE_LIMIT;
    if (needed > most)
        return EFBIG;
    if (!keep_open(file))
        return EBADF;
    size_t size = (needed + needed / 4 + GROWTH_STEP - 1) / GROWTH_STEP * GROWTH_STEP;
    size = size < most ? size : most;
    int code;
    do
        code = posix_fallocate(file->descriptor, (off_t)file->allocated,
                               (off_t)(size - file->allocated));
    while (code == EINTR);
    code = code ? code : map(file, size);
    if (!code)
        file->allocated = size;
    return code;
}

static int create(struct region_file *file, const char *folder, size_t size)
{
    struct stat status;
    mkdir(folder, 0777);
    int code = create_unique(file, folder);
    if (code)
        return code;
    if (fstat(file->descriptor, &status)) {
        code = errno;
        close(file->descriptor);
        return code;
    }
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return make_room(file, size);
}

int region_file_create(struct region_file *file, const char *folder, struct text description,
                       size_t sum_count, tally_error *error)
{
    *file = (struct region_file){.descriptor = -1};
    size_t records_offset = region_aligned(sizeof *file->header + description.length + 1);
    int code = create(file, folder, records_offset);
    if (code || !file->header) {
        if (file->path)
            unlink(file->path);
        region_file_close(file);
        return FAIL(error, code, "cannot write a region file in %s: %s; set %s to another folder",
                    folder, strerror(code), REGION_FOLDER_VARIABLE);
    }
    memcpy(file->header + 1, description.start, description.length);
    *file->header = (struct region_header){.version = REGION_VERSION,
                                           .sum_count = (uint32_t)sum_count,
                                           .records_offset = (uint32_t)records_offset,
                                           .ticks_per_second = ticks_per_second()};
    __atomic_signal_fence(__ATOMIC_RELEASE);
    memcpy(file->header->magic, REGION_MAGIC, sizeof file->header->magic);
    return 0;
}

void region_file_close_descriptor(struct region_file *file)
{
    if (file->path && is_this_file(file, file->descriptor))
        close(file->descriptor);
    file->descriptor = -1;
}

void region_file_close(struct region_file *file)
{
    region_file_close_descriptor(file);
    for (size_t i = 0; i < REGION_FILE_MAPPINGS; i++)
        if (file->mappings[i])
            munmap(file->mappings[i], mapping_size(i));
    free(file->path);
    *file = (struct region_file){.descriptor = -1};
}

/* A record that is claimed and not yet written is all zeros, which readers pass over. */
struct region_record *region_file_add(struct region_file *file, const struct region_record *blank)
{
    size_t size = region_record_size(file->header->sum_count), offset;
    uint64_t count = __atomic_load_n(&file->header->record_count, __ATOMIC_RELAXED);
    do {
        offset = file->header->records_offset + count * size;
        if (make_room(file, offset + size))
            return NULL;
    } while (!__atomic_compare_exchange_n(&file->header->record_count, &count, count + 1, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return memcpy((char *)file->header + offset, blank, size);
}
