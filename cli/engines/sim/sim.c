/* Counts a command on Valgrind's core, for machines without counters. */
#include "engines/sim/columns.h"
#include "engines/sim/geometry.h"
#include "engines/sim/trouble.h"
#include "support/program.h"

#include <inttypes.h>

/* Valgrind's own choice of stack follows the limit only this far. */
#define VALGRIND_STACK_LIMIT ((rlim_t)16 << 20)
#define LARGEST_STACK ((rlim_t)4 << 30)

struct simulation {
    struct result *result;
    const char *tool;
    struct sim_geometry geometry;
    struct sim_columns columns;
};

static string_list command_under_tool(const struct simulation *simulation, int descriptor)
{
    static const char *const options[] = {
        "--tool=tally",       "--command-line-only=yes", "--quiet",
        "--vgdb=no",          "--trace-children=yes",    "--fair-sched=try",
        "--max-threads=1100", "--table-entry=-1",
    };
    struct arena *arena = simulation->result->arena;
    string_list words = {0};
    VECTOR_PUSH(arena, &words, simulation->tool);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        VECTOR_PUSH(arena, &words, options[i]);
    VECTOR_PUSH(arena, &words, arena_format(arena, "--log-fd=%d", descriptor));
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur > VALGRIND_STACK_LIMIT)
        VECTOR_PUSH(arena, &words,
                    arena_format(arena, "--main-stacksize=%" PRIu64,
                                 (uint64_t)(stack.rlim_cur < LARGEST_STACK ? stack.rlim_cur
                                                                           : LARGEST_STACK)));
    VECTOR_PUSH(arena, &words, "--");
    VECTOR_EACH (word, &simulation->result->command)
        VECTOR_PUSH(arena, &words, *word);
    VECTOR_PUSH(arena, &words, NULL);
    words.count--;
    return words;
}

static void add_to_region(const struct simulation *simulation, struct result_key key,
                          const struct sim_entry *entry)
{
    struct result_row *row = result_row(simulation->result, key);
    row->calls += entry->region.calls;
    sim_columns_add(&simulation->columns, simulation->result, row, &entry->counts,
                    entry->region.spread);
}

static void add_entries(const struct simulation *simulation, const struct sim_table *table,
                        struct result_row *run)
{
    struct result *result = simulation->result;
    for (size_t i = 0; i < table_size(table); i++) {
        const struct sim_entry *entry = &table->entries[i];
        if (entry->kind != TABLE_REGION) {
            sim_columns_add(&simulation->columns, result, run, &entry->counts, NULL);
        } else if (entry->region.calls) {
            struct result_key key =
                key_with(run->key, BY_REGION, result_label(result, entry_name(entry)));
            add_to_region(simulation, key, entry);
            add_to_region(simulation, key_with(key, BY_THREAD, entry->region.thread), entry);
        }
    }
}

/* Calls that never ended are missing from their region's rows, whichever thread made them. */
static void mark_unpaired(struct result *result, const struct sim_table *table, size_t first_row)
{
    struct arena scratch = {0};
    id_list labels = {0};
    for (size_t i = 0; i < table_size(table); i++) {
        const struct sim_entry *entry = &table->entries[i];
        if (entry->kind == TABLE_REGION &&
            (entry->region.unmatched_ends || entry->region.begins > entry->region.calls))
            id_list_add(&labels, &scratch, (int)result_label(result, entry_name(entry)));
    }
    for (size_t i = first_row; i < result->rows.count; i++) {
        struct result_row *row = result->rows.items[i];
        if (key_has(&row->key, BY_REGION) && id_list_has(&labels, (int)row->key.at[BY_REGION]))
            for (size_t event = 0; event < result->events.count; event++)
                value_mark_partial(&row->counts[event]);
    }
    arena_free(&scratch);
}

static int prepare(struct job *job, tally_error *error)
{
    struct result *result = job->result;
    struct simulation *simulation = job->state = ARENA_NEW(result->arena, struct simulation, 1);
    simulation->result = result;
    simulation->tool = program_simulator_path(result->arena, error);
    if (!simulation->tool || geometry_parse(job->request->geometry, &simulation->geometry, error))
        return -1;
    result->backend = "sim";
    result->simulated = geometry_text(result->arena, &simulation->geometry);
    return sim_columns_choose(&simulation->columns, job->request, result, error);
}

static int run_once(struct job *job, tally_error *error)
{
    struct simulation *simulation = job->state;
    struct result *result = job->result;
    struct table_file file;
    if (table_file_open(&file, error))
        return -1;
    file.table->geometry = simulation->geometry;
    file.table->wanted_events = simulation->columns.wanted_events;
    file.table->wants_regions = job->request->regions;
    job->launch.command = command_under_tool(simulation, file.descriptor);
    bool failed = job_hold(job, error) || job_wait(job, error);
    if (!failed && job_keep_run(job)) {
        failed = trouble_check(&file, job, error);
        size_t first_row = result->rows.count;
        add_entries(simulation, file.table, result_row(result, job->key));
        mark_unpaired(result, file.table, first_row);
    }
    table_file_close(&file);
    if (job->request->regions && !result->labels.count)
        result_note(result, "no region ended; mark some with TALLY_BEGIN and TALLY_END");
    return failed ? -1 : 0;
}

const struct engine sim_engine = {prepare, run_once, NULL};
