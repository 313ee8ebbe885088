#include "engines/sim/sim.h"

#include "engines/sim/columns.h"
#include "engines/sim/geometry.h"
#include "engines/sim/trouble.h"
#include "run/scope.h"
#include "run/signals.h"
#include "support/program.h"

#include <inttypes.h>

/* Valgrind's own choice of stack follows the limit only this far. */
#define VALGRIND_STACK_LIMIT ((rlim_t)16 << 20)
#define LARGEST_STACK ((rlim_t)4 << 30)

struct simulation {
    const struct sim_request *request;
    struct result *result;
    const char *tool;
    struct sim_geometry geometry;
    struct sim_columns columns;
    struct launch_options launch;
};

static string_list command_under_tool(const struct simulation *simulation, int descriptor)
{
    static const char *const options[] = {
        "--tool=tally",       "--command-line-only=yes", "--quiet",
        "--vgdb=no",          "--trace-children=yes",    "--fair-sched=try",
        "--max-threads=1100", "--ledger-entry=-1",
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
    VECTOR_EACH (word, &simulation->request->launch.command)
        VECTOR_PUSH(arena, &words, *word);
    VECTOR_PUSH(arena, &words, NULL);
    words.count--;
    return words;
}

static void add_to_region(const struct simulation *simulation, struct result_key key,
                          const struct ledger_entry *entry)
{
    struct result_row *row = result_row(simulation->result, key);
    row->calls += entry->region.calls;
    sim_columns_add(&simulation->columns, simulation->result, row, &entry->counts,
                    entry->region.spread);
}

static void add_entries(const struct simulation *simulation, const struct ledger *ledger,
                        struct result_row *run)
{
    struct result *result = simulation->result;
    for (size_t i = 0; i < ledger_size(ledger); i++) {
        const struct ledger_entry *entry = &ledger->entries[i];
        if (entry->kind != LEDGER_REGION) {
            sim_columns_add(&simulation->columns, result, run, &entry->counts, NULL);
        } else if (entry->region.calls) {
            struct result_key key = key_of(BY_REGION, result_label(result, entry_name(entry)));
            add_to_region(simulation, key, entry);
            add_to_region(simulation, key_with(key, BY_THREAD, entry->region.thread), entry);
        }
    }
}

static int run_once(struct simulation *simulation, struct result_key key, tally_error *error)
{
    struct result *result = simulation->result;
    struct ledger_file file;
    if (ledger_file_open(&file, error))
        return -1;
    file.ledger->geometry = simulation->geometry;
    file.ledger->wanted_events = simulation->columns.wanted_events;
    file.ledger->wants_regions = simulation->request->regions;
    simulation->launch.command = command_under_tool(simulation, file.descriptor);

    struct launch launch = {0};
    bool failed = launch_run(&launch, &simulation->launch, error) ||
                  trouble_check(&file, &launch, result, error);
    if (!failed) {
        add_entries(simulation, file.ledger, result_row(result, key));
        result->exit_status = launch.status;
    }
    ledger_file_close(&file);
    return failed ? -1 : 0;
}

static int run_repeatedly(struct simulation *simulation, tally_error *error)
{
    struct result *result = simulation->result;
    struct repeated_input input = {0};
    if (!simulation->launch.input)
        simulation->launch.input = &input;
    int status = 0;
    uint64_t run = 0;
    do {
        result->exit_status = EXIT_TALLY;
        status = run_once(simulation, key_of(BY_RUN, (int64_t)++run), error);
    } while (!status && run < simulation->request->runs && !result->exit_status &&
             !signals_interruption());
    input_close(&input);
    simulation->launch.input = NULL;
    if (!status)
        result_average_runs(result);
    return status;
}

int sim_measure(const struct sim_request *request, struct result *result, tally_error *error)
{
    struct simulation simulation = {
        .request = request, .result = result, .launch = request->launch};
    result->has_exit_status = true;
    result->exit_status = EXIT_TALLY;
    result->command = request->launch.command;
    result->subject = scope_describe(&(struct scope){0}, result->arena, &result->command);
    result->backend = "sim";
    if (!result->command.count)
        return FAIL(error, EINVAL, "--sim needs a command to run: tally stat --sim -- COMMAND");
    simulation.tool = program_simulator_path(result->arena, error);
    if (!simulation.tool || geometry_parse(request->geometry, &simulation.geometry, error) ||
        sim_columns_choose(&simulation.columns, request, result, error))
        return -1;
    result->simulated = geometry_text(result->arena, &simulation.geometry);

    if (request->runs > 1 ? run_repeatedly(&simulation, error)
                          : run_once(&simulation, (struct result_key){0}, error))
        return -1;
    if (request->regions && !result->labels.count)
        result_note(result, "no region ended; mark some with TALLY_BEGIN and TALLY_END");
    return 0;
}
