#include "backend/msr/journal.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    JOURNAL_FORMAT = 1,
    ENTRY_LIMIT = 80
};

struct journal_file {
    uint32_t format, count;
    int64_t process;
    struct journal_entry entries[ENTRY_LIMIT];
};

static pthread_mutex_t open_journals_lock = PTHREAD_MUTEX_INITIALIZER;
static struct journal *open_journals;

/* Keeps the compiler from moving stores across a point at which the process may be killed. */
static void commit(void)
{
    atomic_signal_fence(memory_order_seq_cst);
}

static int open_file(int cpu, tally_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/run", device_root());
    mkdir(path, 0755);
    snprintf(path, sizeof path, "%s/run/tally", device_root());
    mkdir(path, 0700);
    snprintf(path, sizeof path, "%s/run/tally/cpu%d", device_root(), cpu);
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0660);
    if (descriptor < 0)
        return FAIL(error, errno,
                    "cannot open %s, which records the registers to restore: %s; run as root, or "
                    "make its folder writable",
                    path, strerror(errno));
    return descriptor;
}

static int lock_and_map(struct journal *journal, tally_error *error)
{
    int cpu = journal->device.cpu;
    if (flock(journal->descriptor, LOCK_EX | LOCK_NB)) {
        int64_t holder = 0;
        if (errno != EWOULDBLOCK || pread(journal->descriptor, &holder, sizeof holder,
                                          offsetof(struct journal_file, process)) < 0)
            return FAIL(error, errno, "cannot lock CPU %d: %s", cpu, strerror(errno));
        return FAIL(error, EBUSY,
                    "another Tally run (process %lld) has the registers of CPU %d; wait for it, "
                    "or choose other CPUs",
                    (long long)holder, cpu);
    }
    int code = posix_fallocate(journal->descriptor, 0, sizeof *journal->file);
    void *mapping = code ? MAP_FAILED
                         : mmap(NULL, sizeof *journal->file, PROT_READ | PROT_WRITE, MAP_SHARED,
                                journal->descriptor, 0);
    if (mapping == MAP_FAILED)
        return FAIL(error, code ? code : errno, "cannot record registers in /run/tally: %s",
                    strerror(code ? code : errno));
    journal->file = mapping;
    if (journal->file->format > JOURNAL_FORMAT || journal->file->count > ENTRY_LIMIT)
        return FAIL(error, EPROTO,
                    "/run/tally/cpu%d is damaged or from a later Tally; run that Tally, or remove "
                    "the file",
                    cpu);
    journal->file->format = JOURNAL_FORMAT;
    journal->file->process = getpid();
    return 0;
}

static void release(struct journal *journal)
{
    if (journal->file)
        munmap(journal->file, sizeof *journal->file);
    if (journal->descriptor >= 0)
        close(journal->descriptor);
    device_close(&journal->device);
}

int journal_open(struct journal *journal, struct host *host, int cpu, tally_error *error)
{
    *journal = (struct journal){0};
    if (device_open(&journal->device, host, cpu, error))
        return -1;
    journal->descriptor = open_file(cpu, error);
    if (journal->descriptor >= 0 && lock_and_map(journal, error) == 0)
        return 0;
    release(journal);
    return -1;
}

static int write_bits(const struct msr_device *device, const struct journal_entry *entry,
                      uint64_t mask, uint64_t value, tally_error *error)
{
    uint64_t others = 0;
    if (mask != UINT64_MAX && device_read(device, entry->address, &others, error))
        return -1;
    return device_write(device, entry->write_address, (others & ~mask) | (value & mask), error);
}

static int restore_entry(const struct msr_device *device, const struct journal_entry *entry,
                         tally_error *error)
{
    uint64_t value = 0;
    if (device_read(device, entry->address, &value, error))
        return -1;
    if ((value & entry->mask) == entry->original)
        return 0;
    return write_bits(device, entry, entry->mask, entry->original, error);
}

/* The original counts too, so that a restoration that was cut short can be finished. */
static bool is_own(const struct journal_entry *entry, uint64_t value)
{
    value &= entry->mask;
    return value == entry->written || value == entry->replaced || value == entry->original;
}

/* Goes on after a failure, to put back all that it can. */
static int restore(struct journal *journal, tally_error *error)
{
    struct journal_file *file = journal->file;
    bool own = false, all_own = true;
    int status = 0;
    for (const struct journal_entry *entry = file->entries; entry < file->entries + file->count;
         entry++) {
        if (entry->guard == GUARD_VALUE) {
            uint64_t value = 0;
            int failed = device_read(&journal->device, entry->address, &value, error);
            status |= failed;
            own = !failed && is_own(entry, value);
            all_own = all_own && own;
        }
        if (own && entry->guard != GUARD_ALL)
            status |= restore_entry(&journal->device, entry, error);
    }
    for (size_t i = 0; all_own && i < file->count; i++)
        if (file->entries[i].guard == GUARD_ALL)
            status |= restore_entry(&journal->device, &file->entries[i], error);
    if (status == 0)
        file->count = 0;
    return status;
}

int journal_recover(struct journal *journal, tally_error *error)
{
    if (restore(journal, error)) {
        error_prefix(error, "cannot undo the earlier run recorded in /run/tally/cpu%d: ",
                     journal->device.cpu);
        return -1;
    }
    journal->owner = getpid();
    pthread_mutex_lock(&open_journals_lock);
    journal->next = open_journals;
    commit();
    open_journals = journal;
    pthread_mutex_unlock(&open_journals_lock);
    return 0;
}

int journal_close(struct journal *journal, tally_error *error)
{
    /* A forked child leaves the registers to its parent. */
    int status = journal->owner == getpid() ? restore(journal, error) : 0;
    pthread_mutex_lock(&open_journals_lock);
    for (struct journal **link = &open_journals; *link; link = &(*link)->next)
        if (*link == journal) {
            *link = journal->next;
            break;
        }
    pthread_mutex_unlock(&open_journals_lock);
    release(journal);
    return status;
}

__attribute__((destructor)) void journal_restore_all(void)
{
    for (struct journal *journal = open_journals; journal; journal = journal->next)
        if (journal->owner == getpid())
            restore(journal, NULL);
}

struct journal_entry *journal_find(struct journal *journal, uint32_t address, uint64_t mask)
{
    struct journal_file *file = journal->file;
    for (size_t i = 0; i < file->count; i++)
        if (file->entries[i].address == address && file->entries[i].mask & mask)
            return &file->entries[i];
    return NULL;
}

int journal_note(struct journal *journal, struct journal_entry entry, tally_error *error)
{
    struct journal_file *file = journal->file;
    if (journal_find(journal, entry.address, entry.mask))
        return 0;
    if (file->count == ENTRY_LIMIT)
        return FAIL(error, E2BIG, "cannot keep track of more than %d registers", ENTRY_LIMIT);
    if (!entry.write_address)
        entry.write_address = entry.address;
    if (device_check_allowed(entry.write_address, 0, error) ||
        device_read(&journal->device, entry.address, &entry.original, error))
        return -1;
    entry.original &= entry.mask;
    entry.written = entry.replaced = entry.original;
    file->entries[file->count] = entry;
    commit();
    file->count++;
    return 0;
}

int journal_write(struct journal *journal, uint32_t address, uint64_t mask, uint64_t value,
                  tally_error *error)
{
    struct journal_entry *first = journal_find(journal, address, mask);
    struct journal_entry *end = journal->file->entries + journal->file->count;
    if (!first)
        return FAIL(error, EBADF, "the registers of CPU %d have been restored; open them again",
                    journal->device.cpu);
    for (struct journal_entry *entry = first; entry < end; entry++)
        if (entry->address == address && entry->mask & mask)
            entry->written = value & entry->mask;
    commit();
    int status = write_bits(&journal->device, first, mask, value, error);
    commit();
    for (struct journal_entry *entry = first; entry < end; entry++) {
        if (status)
            entry->written = entry->replaced;
        else
            entry->replaced = entry->written;
    }
    return status;
}
