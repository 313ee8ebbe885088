#include "commands/commands.h"
#include "event/event.h"
#include "read/load.h"
#include "read/merge.h"
#include "read/recompute.h"
#include "support/options.h"
#include "support/program.h"
#include "write/profile/outputs.h"
#include "write/writer.h"

#include <inttypes.h>
#include <unistd.h>

struct report_options {
    string_list files, metrics, constants;
    const char *cpu;
    bool verbose;
    struct load_options load;
    struct profile_outputs outputs;
};

static void parse(struct report_options *options, struct arena *arena, int argc, char **argv)
{
    const struct option_row rows[] = {
        {'M', "metrics", "METRICS", "compute these metrics, groups or NAME=FORMULA definitions",
         .strings = &options->metrics},
        {0, "cpu", "NAME", "the CPU that made the counts; 'tally list --cpus' names them",
         .string = &options->cpu},
        {0, "set", "NAME=NUMBER", "give a constant of the formulas, such as SMT_on=0",
         .strings = &options->constants},
        {0, "one-job", NULL, "merge ranks or runs even if their commands or jobs differ",
         .flag = &options->load.one_job},
        {'v', "verbose", NULL, "also show the counts behind the metrics",
         .flag = &options->verbose},
        PROFILE_OUTPUT_OPTIONS(&options->outputs),
        {0}};
    const struct command_line line = {
        .usage = "report [OPTION]... FILE...",
        .summary =
            "Compute metrics from saved counts: Tally's JSON, CSV and region files, the "
            "output of perf stat or likwid-perfctr, or a table of events and counts. The files "
            "of a job's ranks are added up; other files are taken as runs. - is standard "
            "input.",
        .examples = "tally report result.json -o result.html\n"
                    "tally report --cpu zen4 -M topdown perf-stat.txt\n"
                    "tally report -M 'per_miss=cycles / cache\\-misses' counts.csv\n"
                    "tally report profile.json -o profile.pb.gz\n"
                    "tally report run.*.json",
        .options = rows};
    options->files = options_parse(&line, arena, argc, argv);
    if (!options->files.count && !isatty(STDIN_FILENO))
        VECTOR_PUSH(arena, &options->files, "-");
}

/* The user's come first, and so override the file's. */
static int set_constants(struct result *result, const string_list *settings, tally_error *error)
{
    constant_list constants = {0};
    if (metric_read_constants(&constants, result->arena, settings, error))
        return -1;
    result->metrics_are_stale |= constants.count > 0;
    VECTOR_EACH (stored, &result->constants) {
        bool overridden = false;
        VECTOR_EACH (constant, &constants)
            overridden |= text_is(text_of(constant->name), stored->name);
        if (!overridden)
            VECTOR_PUSH(result->arena, &constants, *stored);
    }
    result->constants = constants;
    return 0;
}

/* Never the host's: the counts may come from anywhere. */
static struct machine *open_machine(struct result *result, const char *chosen, tally_error *error)
{
    const char *name = chosen ? chosen : result->cpu;
    struct machine *machine = name ? machine_open(name, error) : NULL;
    if (machine && chosen)
        result->cpu = machine_name(machine);
    if (machine || chosen)
        return machine;
    if (name)
        result_note(result, "The catalog here lacks %s, so its own metrics cannot be computed.",
                    name);
    return machine_open("generic", error);
}

/* Whether a CPU's own formulas or event names could give a metric that is missing. */
static bool could_use_cpu(struct result *result, struct machine *generic)
{
    result_evaluate_row(result, result->total);
    bool lacks_some = !result->metrics.metrics.count;
    for (size_t i = 0; i < result->metrics.metrics.count; i++) {
        if (result->metrics.metrics.items[i].reason)
            return true;
        lacks_some |= !value_known(&result->total->metrics[i].value);
    }
    for (size_t i = 0; lacks_some && i < result->events.count; i++) {
        struct event event;
        if (event_resolve(generic, result->arena, text_of(result->events.items[i].name), &event,
                          NULL))
            return true;
    }
    return false;
}

/* Gives the exit status. */
static int write_report(struct report_options *options, struct profile *profile)
{
    if (profile->events.count)
        return profile_outputs_write(&options->outputs, profile);
    tally_error error;
    struct result_writer writer = {.output = &options->outputs.files[TO_REPORT],
                                   .verbose = options->verbose};
    return result_write(&writer, profile->result, &error) || output_close(writer.output, &error)
               ? program_fail(&error)
               : 0;
}

/* Gives the exit status. */
static int report(struct report_options *options, struct profile *profile, tally_error *error)
{
    struct result *result = profile->result;
    if ((options->files.count > 1
             ? result_merge(result, &options->files, options->load.one_job, error)
             : result_load_with(result, *options->files.items, &options->load, error)) ||
        profile_outputs_check(&options->outputs, profile, error))
        return program_fail(error);
    if (profile->events.count && !options->metrics.count && !options->constants.count)
        return write_report(options, profile);
    if (result->intervals_per_row > 1)
        result_note(result,
                    "Each row by time sums %" PRIu64 " of the file's %" PRIu64 " intervals.",
                    result->intervals_per_row, result->interval_count);
    struct machine *machine = set_constants(result, &options->constants, error)
                                  ? NULL
                                  : open_machine(result, options->cpu, error);
    if (!machine)
        return program_fail(error);
    int status = result_recompute(result, machine, &options->metrics, error);
    if (!status && !result->cpu && could_use_cpu(result, machine))
        result_note(result,
                    "The file names no CPU; give it with --cpu NAME for that CPU's metrics.");
    if (status && !result->cpu && error->code == ENOENT)
        error_prefix(error, "the file names no CPU, which you can give with --cpu NAME: ");
    status = status ? program_fail(error) : write_report(options, profile);
    machine_close(machine);
    return status;
}

int report_command(struct arena *arena, int argc, char **argv)
{
    struct report_options options = {0};
    parse(&options, arena, argc, argv);
    tally_error error;
    if (!options.files.count) {
        program_say("name a file of counts; 'tally report --help' says which kinds");
        return EXIT_TALLY;
    }
    struct result result = {.arena = arena};
    struct profile profile = {.result = &result};
    if (profile_outputs_open(&options.outputs, arena, &options.files, STDOUT_FILENO, &error))
        return program_fail(&error);
    options.load.profile = &profile;
    options.load.for_page = options.outputs.files[TO_REPORT].format == FORMAT_HTML;
    int status = report(&options, &profile, &error);
    profile_outputs_abandon(&options.outputs);
    profile_free(&profile);
    return status;
}
