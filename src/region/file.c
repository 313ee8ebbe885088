#include "region/file.h"

#include "region/ticks.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALLEST_MAPPING = 1 << 20,
    GROWTH_STEP = 4096,
    MOST_NAMESAKES = 100000
};

/* A process keeps its id across an exec, and other hosts have the same ids. */
static int create_unique(const char *folder, char path[PATH_MAX])
{
    for (int number = 1; number <= MOST_NAMESAKES; number++) {
        char suffix[16] = "";
        if (number > 1)
            snprintf(suffix, sizeof suffix, "-%d", number);
        errno = ENAMETOOLONG;
        if (snprintf(path, PATH_MAX, "%s/tally-%d%s" REGION_SUFFIX, folder, getpid(), suffix) >=
            PATH_MAX)
            break;
        int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

/* The program may have closed the descriptor, and got its number for a file of its own. */
static bool is_still_ours(const struct region_file *file)
{
    struct stat status;
    return !fstat(file->descriptor, &status) && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

/* 0 or an errno value. Writing to a hole on a full disk, or past the size limit, raises a signal.
 */
static int make_room(struct region_file *file, size_t size)
{
    if (size <= file->allocated)
        return 0;
    size = (size + size / 4 + GROWTH_STEP - 1) / GROWTH_STEP * GROWTH_STEP;
    struct rlimit limit;
    if (size > file->mapped || (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur))
        return EFBIG;
    if (!is_still_ours(file))
        return EBADF;
    int code =
        posix_fallocate(file->descriptor, (off_t)file->allocated, (off_t)(size - file->allocated));
    if (!code)
        file->allocated = size;
    return code;
}

/* Maps all that the file may grow to, so that records never move. */
static int map(struct region_file *file, size_t needed)
{
    struct stat status;
    if (fstat(file->descriptor, &status))
        return errno;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    for (file->mapped = REGION_FILE_LIMIT; file->mapped >= SMALLEST_MAPPING; file->mapped /= 16) {
        void *start =
            mmap(NULL, file->mapped, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
        if (start != MAP_FAILED) {
            file->header = start;
            return make_room(file, needed);
        }
    }
    return errno;
}

int region_file_create(struct region_file *file, const char *folder, struct text description,
                       size_t sum_count, tally_error *error)
{
    char path[PATH_MAX];
    mkdir(folder, 0777);
    *file = (struct region_file){.descriptor = create_unique(folder, path)};
    size_t records_offset = region_aligned(sizeof *file->header + description.length + 1);
    int code = file->descriptor < 0 ? errno : map(file, records_offset);
    if (code || !file->header) {
        if (file->descriptor >= 0)
            unlink(path);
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

void region_file_close(struct region_file *file)
{
    if (file->header)
        munmap(file->header, file->mapped);
    if (is_still_ours(file))
        close(file->descriptor);
    *file = (struct region_file){.descriptor = -1};
}

struct region_record *region_file_add(struct region_file *file, const struct region_record *blank)
{
    struct region_header *header = file->header;
    size_t size = region_record_size(header->sum_count);
    size_t offset = header->records_offset + header->record_count * size;
    if (make_room(file, offset + size)) {
        header->overflowed = true;
        return NULL;
    }
    struct region_record *record = memcpy((char *)header + offset, blank, size);
    __atomic_store_n(&header->record_count, header->record_count + 1, __ATOMIC_RELEASE);
    return record;
}
