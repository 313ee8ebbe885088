/* tally profile: options in, a recording, its analysis, files out. */
#include "profile/analysis.h"
#include "profile/recording.h"
#include "profile/writers.h"
#include "run/rank.h"
#include "support/options.h"
#include "support/program.h"
#include "write/writer.h"

#include <unistd.h>

enum destination {
    TO_REPORT,
    TO_FOLDED,
    TO_PPROF,
    DESTINATION_COUNT
};

struct settings {
    struct recording_request recording;
    const char *every;
    uint64_t stack_kilobytes, row_limit;
    bool with_lines;
    struct output_options outputs[DESTINATION_COUNT];
};

static void parse_options(struct settings *settings, struct arena *arena, int argc, char **argv)
{
    struct recording_request *recording = &settings->recording;
    const struct option_row options[] = {
        {'e', "event", "EVENTS", "sample these instead of CPU time",
         .strings = &recording->selection.events},
        {'M', "metrics", "METRICS", "sample their inputs, and give them by function",
         .strings = &recording->selection.metrics},
        {0, "every", "TIME|N", "sample this often or every N events (CPU time: 10ms, others: 1ms)",
         .string = &settings->every},
        {'p', "pid", "PIDS", "sample running processes", .ids = &recording->scope.processes},
        {'t', "tid", "TIDS", "sample running threads", .ids = &recording->scope.threads},
        {'a', "all-cpus", NULL, "sample every CPU", .flag = &recording->scope.all_cpus},
        {'C', "cpus", "CPUS", "sample these CPUs", .ids = &recording->scope.cpus},
        {0, "lines", NULL, "also show the hottest source lines", .flag = &settings->with_lines},
        {0, "top", "N", "show N rows in each table (20)", .integer = &settings->row_limit,
         .minimum = 1},
        {0, "stack", "KB", "copy this much stack with each sample (32)",
         .integer = &settings->stack_kilobytes, .minimum = 1, .maximum = 63},
        {0, "debuginfod", NULL, "download missing debug files from DEBUGINFOD_URLS",
         .flag = &recording->download_debug_files},
        {0, "folded", "FILE", "also write folded stacks",
         .string = &settings->outputs[TO_FOLDED].path},
        {0, "pprof", "FILE", "also write a profile for pprof",
         .string = &settings->outputs[TO_PPROF].path},
        OUTPUT_OPTIONS(&settings->outputs[TO_REPORT]),
        {0},
    };
    const struct command_line line = {
        .usage = "profile [OPTION]... [-- COMMAND...]",
        .summary = "Sample a command and its children, running processes or CPUs, and show the "
                   "functions in which time passes or events happen. Call stacks need no frame "
                   "pointers.",
        .examples = "tally profile -- ./solver input.txt\n"
                    "tally profile --every 1ms -o flame.html -- make\n"
                    "tally profile -e page-faults --every 100 --lines -- ./solver\n"
                    "tally profile -M ipc -p 1234 -- sleep 10\n",
        .options = options,
        .runs_command = true,
    };
    recording->launch.command = options_parse(&line, arena, argc, argv);
}

/* -o takes its format from the extension, and a table is no use under these names. */
static int route_by_extension(struct settings *settings, tally_error *error)
{
    static const struct {
        const char *extension;
        enum destination to;
    } routes[] = {{".folded", TO_FOLDED}, {".pprof", TO_PPROF}, {".pb.gz", TO_PPROF}};
    const char **path = &settings->outputs[TO_REPORT].path;
    struct text name = text_of(*path ? *path : "");
    if (text_take_suffix(&name, ".svg"))
        return FAIL(error, EINVAL, "the flame graph is a page; use -o %.*s.html",
                    TEXT_ARGUMENT(name));
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (text_take_suffix(&name, routes[i].extension) && !settings->outputs[routes[i].to].path) {
            settings->outputs[routes[i].to].path = *path;
            *path = NULL;
            break;
        }
    return 0;
}

static bool is_wanted(const struct settings *settings, enum destination to)
{
    return to == TO_REPORT || settings->outputs[to].path;
}

static int check_settings(const struct settings *settings, tally_error *error)
{
    const struct scope *scope = &settings->recording.scope;
    if (!settings->recording.launch.command.count && !scope_has_tasks(scope) && !scope->all_cpus &&
        !scope->cpus.count)
        return FAIL(error, EINVAL, "give a command to profile, or -p PID, or -a");
    for (enum destination to = 0; to < DESTINATION_COUNT; to++) {
        const char *path = settings->outputs[to].path;
        const char *next = settings->outputs[(to + 1) % DESTINATION_COUNT].path;
        if (path && next && strcmp(path, next) == 0)
            return FAIL(error, EINVAL, "two outputs would go to %s; give each its own file", path);
    }
    return 0;
}

static int write_report(struct profile *profile, size_t row_limit, struct output *output,
                        tally_error *error)
{
    if (output->format == FORMAT_CSV) {
        profile_write_csv(profile, output);
    } else if (output->format == FORMAT_TEXT || output->format == FORMAT_MARKDOWN) {
        profile_write_tables(profile, row_limit, output);
    } else {
        profile->result.profile = profile_to_json(profile);
        struct result_writer writer = {.output = output};
        int failed = result_write(&writer, &profile->result, error);
        json_decref(profile->result.profile);
        return failed;
    }
    return 0;
}

/* One file that cannot be written does not cost the others. */
static int write_all(struct profile *profile, const struct settings *settings,
                     struct output *outputs)
{
    tally_error error;
    int status = profile->result.exit_status;
    if (write_report(profile, settings->row_limit, &outputs[TO_REPORT], &error))
        status = program_fail(&error);
    if (is_wanted(settings, TO_FOLDED))
        profile_write_folded(profile, &outputs[TO_FOLDED]);
    if (is_wanted(settings, TO_PPROF))
        profile_write_pprof(profile, &outputs[TO_PPROF]);
    for (enum destination to = 0; to < DESTINATION_COUNT; to++)
        if (is_wanted(settings, to) && output_close(&outputs[to], &error))
            status = program_fail(&error);
    return status;
}

static int record_and_write(struct profile *profile, struct settings *settings,
                            struct output *outputs)
{
    tally_error error;
    if (recording_run(profile, &settings->recording, &error)) {
        program_fail(&error);
        return profile->result.exit_status;
    }
    analysis_run(profile);
    return write_all(profile, settings, outputs);
}

static int profile_command(struct arena *arena, int argc, char **argv)
{
    struct settings settings = {.stack_kilobytes = 32, .row_limit = 20};
    parse_options(&settings, arena, argc, argv);
    struct profile profile = {
        .arena = arena,
        .with_lines = settings.with_lines,
        .sampler = {.arena = arena, .stack_bytes = (uint32_t)settings.stack_kilobytes << 10},
        .result.arena = arena,
    };
    struct rank rank = rank_detect();
    rank_label(&rank, &profile.result);
    for (enum destination to = 0; to < DESTINATION_COUNT; to++)
        settings.outputs[to].path = rank_own_path(&rank, arena, settings.outputs[to].path);
    struct output outputs[DESTINATION_COUNT];
    tally_error error;
    if (route_by_extension(&settings, &error) || check_settings(&settings, &error) ||
        (settings.every && pace_parse(&profile.sampler.pace, settings.every, &error)))
        return program_fail(&error);
    for (enum destination to = 0; to < DESTINATION_COUNT; to++)
        if (is_wanted(&settings, to) &&
            output_open(&outputs[to], arena, &settings.outputs[to], STDERR_FILENO, false, &error))
            return program_fail(&error);
    profile.sampler.machine = machine_open(NULL, &error);
    if (!profile.sampler.machine)
        return program_fail(&error);

    stacks_init(&profile.stacks, arena);
    int status = record_and_write(&profile, &settings, outputs);
    stacks_close(&profile.stacks);
    machine_close(profile.sampler.machine);
    return status;
}

int main(int argc, char **argv)
{
    return program_run(profile_command, argc, argv);
}
