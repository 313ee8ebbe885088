#include "read/regions/totals.h"

#include "self/thread_counters.h"

#include <inttypes.h>
#include <stdlib.h>

struct region_state {
    uint64_t begins, calls, unmatched_ends;
};

/* When one thread was in a region, in seconds. */
struct activity {
    struct result_row *row;
    int64_t label;
    double first, last, busy;
};

/* A sum over several records. They are scaled together, since one alone may never have run. */
struct pooled_sum {
    uint64_t exact;
    struct reading timed;
};

struct pool {
    struct result_row *row;
    int failure;
    struct pooled_sum *sums;
};

struct file_reader {
    struct region_totals *totals;
    const struct parsed_file *file;
    struct arena scratch;
    VECTOR(struct pool) pools;
    struct map pool_index;
};

static struct pool *pool_of(struct file_reader *reader, struct result_key key)
{
    struct map_entry *entry = map_add(&reader->pool_index, &reader->scratch, &key, sizeof key);
    if (entry->index == NO_INDEX) {
        entry->index = reader->pools.count;
        struct pooled_sum *sums =
            ARENA_NEW(&reader->scratch, struct pooled_sum, reader->file->header.sum_count);
        VECTOR_PUSH(&reader->scratch, &reader->pools,
                    (struct pool){result_row(reader->totals->result, key), 0, sums});
    }
    return &reader->pools.items[entry->index];
}

static void add_spreads(struct file_reader *reader, struct result_row *row,
                        const struct region_record *record)
{
    for (size_t i = 0; i < reader->file->columns.count; i++) {
        const struct file_column *column = &reader->file->columns.items[i];
        if (column->sums.count != 1)
            continue;
        const struct region_total *total = &record->totals[*column->sums.items];
        double scale = column->scale;
        struct statistics spread = {record->outermost_calls, total->mean * scale,
                                    total->squared_deviations * scale * scale,
                                    (double)total->minimum * scale, (double)total->maximum * scale};
        statistics_merge(&result_spread(reader->totals->result, row)[i], &spread);
    }
}

static struct result_row *add_to_pool(struct file_reader *reader, struct result_key key,
                                      const struct region_record *record)
{
    struct pool *pool = pool_of(reader, key);
    pool->row->calls += record->calls;
    if (record->failure)
        pool->failure = record->failure;
    for (size_t i = 0; i < reader->file->header.sum_count; i++) {
        const struct region_total *total = &record->totals[i];
        struct pooled_sum *sum = &pool->sums[i];
        *(total->enabled ? &sum->timed.count : &sum->exact) += total->count;
        sum->timed.enabled += total->enabled;
        sum->timed.running += total->running;
    }
    add_spreads(reader, pool->row, record);
    return pool->row;
}

static void add_record(struct file_reader *reader, const struct region_record *record)
{
    struct region_totals *totals = reader->totals;
    struct result *result = totals->result;
    int64_t label = result_label(result, text_of(record->name));
    while (totals->regions.count <= (size_t)label)
        VECTOR_PUSH(result->arena, &totals->regions, (struct region_state){0});
    struct region_state *state = &totals->regions.items[label];
    state->begins += record->begins;
    state->calls += record->calls;
    state->unmatched_ends += record->unmatched_ends;
    if (!record->calls)
        return;
    double tick = 1 / (double)reader->file->header.ticks_per_second;
    struct result_key key = key_of(BY_REGION, label);
    struct activity activity = {add_to_pool(reader, key, record), label,
                                (double)record->first_tick * tick, (double)record->last_tick * tick,
                                (double)record->ticks * tick};
    VECTOR_PUSH(result->arena, &totals->activities, activity);
    if (record->thread)
        add_to_pool(reader, key_with(key, BY_THREAD, record->thread), record)->seconds +=
            activity.busy;
    else
        result_note(result, "threads after a process's first %d count in the regions' totals only",
                    REGION_MOST_THREADS);
}

static struct value column_value(const struct file_reader *reader, const struct pool *pool,
                                 const struct file_column *column)
{
    if (!column->sums.count)
        return column->absence;
    if (pool->failure)
        return value_unavailable(TALLY_CAUSE_NOT_COUNTED,
                                 thread_counters_failure_reason(pool->failure));
    struct value total = value_integer(0, TALLY_COUNTED);
    VECTOR_EACH (sum, &column->sums) {
        struct value exact = value_integer(pool->sums[*sum].exact, TALLY_COUNTED);
        struct value timed = reading_value(pool->sums[*sum].timed);
        value_add(&total, &timed);
        value_add(&total, &exact);
    }
    if (total.status == TALLY_ESTIMATED && reader->totals->refuses_estimates)
        return value_unavailable(TALLY_CAUSE_NOT_COUNTED,
                                 "another program took its counter for a while; try again");
    value_scale(&total, column->scale);
    return total;
}

void totals_add_file(struct region_totals *totals, const struct parsed_file *file)
{
    struct file_reader reader = {.totals = totals, .file = file};
    for (size_t i = 0; i < file->header.record_count; i++)
        add_record(&reader, parsed_record(file, i));
    VECTOR_EACH (pool, &reader.pools) {
        for (size_t i = 0; i < file->columns.count; i++) {
            struct value value = column_value(&reader, pool, &file->columns.items[i]);
            value.reason = arena_string(totals->result->arena, value.reason);
            result_add_count(pool->row, i, &value);
        }
    }
    if (file->header.overflowed)
        result_note(totals->result,
                    "some calls are left out: a process may have %d region names and %d MB of "
                    "records, and needs the disk space for them",
                    REGION_MOST_NAMES, REGION_FILE_LIMIT >> 20);
    arena_free(&reader.scratch);
}

static int compare_activities(const void *left, const void *right)
{
    const struct activity *a = left, *b = right;
    if (a->label != b->label)
        return a->label < b->label ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

/* Threads that overlap took as long as the busiest of them. Those that follow each other add up. */
static void add_up_times(struct region_totals *totals)
{
    if (totals->activities.count)
        qsort(totals->activities.items, totals->activities.count, sizeof(struct activity),
              compare_activities);
    struct activity team = {.label = -1};
    VECTOR_EACH (activity, &totals->activities) {
        if (activity->label != team.label || activity->first >= team.last)
            team = (struct activity){.label = activity->label};
        if (activity->last > team.last)
            team.last = activity->last;
        if (activity->busy > team.busy) {
            activity->row->seconds += activity->busy - team.busy;
            team.busy = activity->busy;
        }
    }
}

/* Single calls are known only if all were counted whole. */
static void drop_doubtful_spreads(const struct result *result)
{
    VECTOR_EACH (row, &result->rows)
        for (size_t i = 0; (*row)->spread && i < result->events.count; i++)
            if ((*row)->counts[i].status != TALLY_COUNTED)
                (*row)->spread[i] = (struct statistics){0};
}

static void note_troubles(const struct region_totals *totals)
{
    enum {
        MOST_NOTES = 20
    };
    struct result *result = totals->result;
    for (size_t i = 0; i < totals->regions.count && result->notes.count < MOST_NOTES; i++) {
        const struct region_state *state = &totals->regions.items[i];
        const char *name = result->labels.items[i];
        if (state->unmatched_ends)
            result_note(result,
                        "region '%s' has %" PRIu64 " unmatched end%s, with no begin on the same "
                        "thread; ignored",
                        name, state->unmatched_ends, state->unmatched_ends == 1 ? "" : "s");
        if (state->begins > state->calls)
            result_note(result, "region '%s' began without ending; %" PRIu64 " call%s left out",
                        name, state->begins - state->calls,
                        state->begins - state->calls == 1 ? " is" : "s are");
        if (strlen(name) == REGION_NAME_SIZE - 1)
            result_note(result, "regions are told apart by the first %d bytes of their names",
                        REGION_NAME_SIZE - 1);
    }
}

void totals_finish(struct region_totals *totals)
{
    add_up_times(totals);
    VECTOR_EACH (row, &totals->result->rows)
        VECTOR_EACH (column, &totals->duration_columns)
            (*row)->counts[*column] =
                value_integer((uint64_t)((*row)->seconds * 1e9), TALLY_COUNTED);
    drop_doubtful_spreads(totals->result);
    note_troubles(totals);
    if (!totals->activities.count)
        result_note(totals->result, "no region ended; mark some with TALLY_BEGIN and TALLY_END");
}
