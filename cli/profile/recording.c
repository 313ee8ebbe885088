#include "profile/recording.h"

#include "base/clock.h"
#include "profile/choose.h"
#include "profile/collect.h"
#include "profile/debug_file.h"
#include "run/attach.h"
#include "run/loop.h"
#include "run/measure.h"
#include "run/signals.h"
#include "support/program.h"

#include <unistd.h>

enum {
    /* With few samples, files must still be opened before they are deleted. */
    LONGEST_WAIT_MILLISECONDS = 100
};

static int collect(void *context, int events, tally_error *error)
{
    (void)events, (void)error;
    struct profile *profile = context;
    collect_samples(&profile->sampler, &profile->stacks);
    return LOOP_GO_ON;
}

static int follow_threads(void *sampler, const id_list *threads, tally_error *error)
{
    return sampler_follow(sampler, threads, error);
}

static int attach(struct profile *profile, const struct scope *scope, tally_error *error)
{
    enum attach_outcome outcome =
        attach_to_tasks(scope, profile->arena, follow_threads, &profile->sampler, error);
    if (outcome == ATTACH_MAY_MISS_THREADS) {
        profile->sampler.may_miss_threads = true;
        result_note(&profile->result, ATTACH_MISS_NOTE);
    }
    return outcome == ATTACH_FAILED ? -1 : 0;
}

static int open_sampler(struct profile *profile, const struct recording_request *request, int child,
                        tally_error *error)
{
    struct sampler *sampler = &profile->sampler;
    const struct scope *scope = &request->scope;
    sampler->whole_cpus = scope->cpus.count && !scope_has_tasks(scope);
    sampler->start_on_exec = !sampler->whole_cpus && !scope_has_tasks(scope);
    sampler->cpus = scope->cpus.count ? scope->cpus : *host_online_cpus(sampler->machine->host);
    int thread = sampler->whole_cpus ? -1 : child;
    struct target target = {sampler->whole_cpus ? -1 : 0, sampler->cpus.items[0], -1};
    if (choose_events(profile, request->selection, target, error) || sampler_open(sampler, error))
        return -1;
    if (scope_has_tasks(scope))
        return attach(profile, scope, error);
    return sampler_follow(sampler, &(id_list){.items = &thread, .count = 1}, error);
}

static int sample_to_the_end(struct profile *profile, const struct scope *scope,
                             struct launch *command, tally_error *error)
{
    struct sampler *sampler = &profile->sampler;
    struct loop loop = {.arena = profile->arena, .command = command, .scope = scope};
    VECTOR_EACH (descriptor, &sampler->ring_descriptors)
        loop_watch(&loop, *descriptor, collect, profile);
    loop_every(&loop, LONGEST_WAIT_MILLISECONDS * NANOSECONDS_PER_MILLISECOND, collect, profile);

    uint64_t start = clock_nanoseconds();
    if (!sampler->start_on_exec)
        sampler_switch(sampler, true);
    VECTOR_EACH (pid, &scope->processes)
        processes_get(&profile->stacks.processes, (uint32_t)*pid);
    if (command && launch_release(command, error)) {
        profile->result.exit_status = command->status;
        return -1;
    }
    if (!command && isatty(STDERR_FILENO))
        program_say("sampling %s; press Ctrl-C for the report", profile->result.subject);
    if (loop_run(&loop, error))
        return -1;
    sampler_switch(sampler, false);
    profile->seconds = seconds_of(clock_nanoseconds() - start);
    collect_samples(sampler, &profile->stacks);
    collect_totals(sampler);
    if (sampler->start_on_exec)
        measure_add_usage(&profile->result, command, 1);
    profile->result.has_exit_status = command;
    profile->result.exit_status = command ? command->status : 0;
    return 0;
}

int recording_run(struct profile *profile, struct recording_request *request, tally_error *error)
{
    struct result *result = &profile->result;
    struct scope *scope = &request->scope;
    struct launch launch = {0};
    struct launch *command = request->launch.command.count ? &launch : NULL;
    result->exit_status = EXIT_TALLY;
    if (scope_resolve(scope, profile->arena, profile->sampler.machine->host, error) ||
        (command ? launch_hold(command, &request->launch, error) : signals_catch(error)))
        return -1;
    debug_file_allow_downloads(request->download_debug_files);
    result->command = request->launch.command;
    result->subject = scope_describe(scope, profile->arena, &result->command);

    bool failed = open_sampler(profile, request, launch.pid, error) ||
                  sample_to_the_end(profile, scope, command, error);
    if (failed && command)
        launch_abandon(command);
    sampler_close(&profile->sampler);
    scope_close(scope);
    return failed ? -1 : 0;
}
