#include "region/thread.h"

#include "region/guard.h"
#include "region/name.h"
#include "region/process.h"
#include "region/ticks.h"

#include <stdlib.h>

_Thread_local struct region_thread *current_thread __attribute__((tls_model("initial-exec")));

const struct thread_region unready_region;

enum {
    FIRST_CAPACITY = 16
};

void *thread_memory(struct region_thread *thread, size_t count, size_t size)
{
    void *memory = arena_grow(&thread->arena, NULL, 0, count * size);
    if (memory)
        explicit_bzero(memory, count * size);
    return memory;
}

bool thread_make_sample(struct region_thread *thread, struct sample *sample)
{
    sample->counts = thread_memory(thread, thread->sum_count + 1, sizeof *sample->counts);
    sample->readings = thread_memory(thread, thread->sum_count, sizeof *sample->readings);
    return sample->counts && sample->readings;
}

static bool grow(struct region_thread *thread, uint32_t capacity)
{
    struct thread_region **both = thread_memory(thread, 2 * (size_t)capacity, sizeof(void *));
    if (!both)
        return false;
    for (uint32_t i = 0; i < capacity; i++) {
        bool is_old = i < thread->capacity;
        both[i] = is_old ? thread->ready[i] : (struct thread_region *)&unready_region;
        both[capacity + i] = is_old ? thread->known[i] : NULL;
    }
    thread->ready = both;
    thread->known = both + capacity;
    thread->capacity = capacity;
    return true;
}

struct region_thread *thread_new(size_t sum_count)
{
    struct region_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    thread->sum_count = sum_count;
    thread->spare_record = thread_memory(thread, 1, region_record_size(sum_count));
    if (thread->spare_record && thread_make_sample(thread, &thread->now) &&
        thread_make_sample(thread, &thread->spare) &&
        thread_make_sample(thread, &thread->after_change) && grow(thread, FIRST_CAPACITY))
        return thread;
    thread_free(thread);
    return NULL;
}

void thread_free(struct region_thread *thread)
{
    arena_free(&thread->arena);
    free(thread);
}

struct thread_region *thread_entry(struct region_thread *thread, uint32_t number)
{
    if (number >= thread->capacity && !grow(thread, 2 * number))
        return NULL;
    if (thread->known[number])
        return thread->known[number];
    struct thread_region *region = thread_memory(thread, 1, sizeof *region);
    if (!region || !thread_make_sample(thread, &region->start))
        return NULL;
    calls_forget(region);
    return thread->known[number] = region;
}

/* The thread's own map spares it the process's lock. */
static uint32_t number_of(struct region_thread *thread, const char *string)
{
    char shortened[REGION_NAME_SIZE];
    struct text name = text_of(string);
    if (name.length > REGION_LONGEST_NAME)
        name = text_of(region_name_shorten(string, shortened));
    size_t known = map_find(&thread->region_of_name, name.start, name.length);
    if (known != NO_INDEX)
        return (uint32_t)known;
    uint32_t number = process_region_named(name);
    struct map_entry *entry =
        number ? map_add(&thread->region_of_name, &thread->arena, name.start, name.length) : NULL;
    if (entry)
        entry->index = number;
    return number;
}

void thread_clear_totals(const struct region_thread *thread, struct region_record *record)
{
    record->outermost_calls = record->ticks = 0;
    for (size_t i = 0; i < thread->sum_count; i++)
        record->totals[i] = (struct region_total){.minimum = UINT64_MAX};
}

static struct region_record *new_record(struct region_thread *thread, uint32_t number)
{
    size_t size = region_record_size(thread->sum_count);
    struct region_record *blank = memset(thread->spare_record, 0, size);
    const char *name = process_region_name(number);
    memcpy(blank->name, name, strlen(name) + 1);
    blank->thread = thread->id;
    blank->first_tick = ticks_now();
    thread_clear_totals(thread, blank);
    struct region_record *record = thread->is_calibrating
                                       ? (void *)arena_copy(&thread->arena, blank, size)
                                       : process_add_record(blank);
    return record ? record : thread->spare_record;
}

static struct thread_region *find(struct region_thread *thread, tally_site *site)
{
    uint32_t number = __atomic_load_n(&site->region, __ATOMIC_RELAXED);
    if (!number || number >= SITE_BY_NAME) {
        if (!site->name)
            return NULL;
        number = number_of(thread, site->name);
    }
    struct thread_region *region = number ? thread_entry(thread, number) : NULL;
    if (!region) {
        process_report_loss();
        return NULL;
    }
    __atomic_store_n(&site->region, number, __ATOMIC_RELAXED);
    if (!region->record)
        region->record = new_record(thread, number);
    if (thread->failure || region->failure)
        region->record->failure = thread->failure ? thread->failure : region->failure;
    return thread->ready[number] = region;
}

struct thread_region *thread_find(struct region_thread *thread, tally_site *site)
{
    struct guard guard = guard_enter();
    struct thread_region *region = find(thread, site);
    guard_leave(guard);
    return region;
}

void thread_recheck_records(struct region_thread *thread, bool renew)
{
    for (uint32_t i = 0; i < thread->capacity; i++) {
        thread->ready[i] = (struct thread_region *)&unready_region;
        if (renew && thread->known[i])
            thread->known[i]->record = NULL;
    }
}
