#include "run/driver.h"

#include "run/signals.h"
#include "support/program.h"

#include <inttypes.h>

int job_hold(struct job *job, tally_error *error)
{
    bool has_command = job->launch.command.count;
    arena_free(&job->scratch);
    job->loop = (struct loop){.arena = &job->scratch,
                              .command = has_command ? &job->command : NULL,
                              .scope = &job->scope};
    return has_command ? launch_hold(&job->command, &job->launch, error) : 0;
}

int job_wait(struct job *job, tally_error *error)
{
    if ((job->loop.command && launch_release(&job->command, error)) || loop_run(&job->loop, error))
        return -1;
    struct result *result = job->result;
    if (job->executions++ && job->command.status != result->exit_status)
        result_note(result, "the command did not end in the same way every time");
    if (!result->exit_status || job->command.signal)
        result->exit_status = job->command.status;
    return 0;
}

static bool was_cut_short(const struct job *job)
{
    return job->command.signal || signals_interruption();
}

static void average_usage(struct result *result, const struct rusage *usage, uint64_t run)
{
    result->user_seconds += (seconds_in(usage->ru_utime) - result->user_seconds) / (double)run;
    result->system_seconds += (seconds_in(usage->ru_stime) - result->system_seconds) / (double)run;
    if (!usage->ru_maxrss)
        return;
    double peak = (double)result->peak_memory_bytes;
    if (!result->peak_memory_bytes)
        run = 1;
    result->peak_memory_bytes =
        (uint64_t)(peak + ((double)usage->ru_maxrss * 1024 - peak) / (double)run);
}

bool job_keep_run(struct job *job)
{
    if (job->run > 1 && was_cut_short(job)) {
        result_note(job->result, "run %" PRIu64 " was cut short, and is left out", job->run);
        return false;
    }
    /* Under simulation, time and memory would be the simulator's. */
    if (job->result->simulated || !job_measures_command(job))
        return true;
    average_usage(job->result, &job->command.usage, job->run);
    struct result_row *row = result_row(job->result, job->key);
    row->seconds = job->command.seconds;
    if (job->key.dimensions)
        row->run_peak_bytes = (uint64_t)job->command.usage.ru_maxrss * 1024;
    return true;
}

static int repeat(const struct engine *engine, struct job *job, tally_error *error)
{
    struct result *result = job->result;
    bool repeats = job->request->runs > 1;
    if (!job->launch.input && (repeats || job->has_passes))
        job->launch.input = &job->input;
    do {
        job->run++;
        if (repeats)
            job->key = key_of(BY_RUN, (int64_t)job->run);
        if (engine->run_once(job, error))
            return -1;
    } while (job->run < job->request->runs && !was_cut_short(job));
    if (repeats)
        result_average_runs(result);
    if (repeats && signals_interruption() && !result->exit_status)
        result->exit_status = EXIT_SIGNAL_BASE + signals_interruption();
    return 0;
}

int job_run(const struct engine *engine, void *state, const struct run_request *request,
            struct result *result, tally_error *error)
{
    struct job job = {.request = request,
                      .result = result,
                      .state = state,
                      .scope = request->scope,
                      .launch = request->launch};
    result->command = request->launch.command;
    result->has_exit_status = result->command.count;
    /* Signals are caught first, so that none ends Tally while it holds files or registers. */
    result->exit_status = EXIT_TALLY;
    if (signals_catch(error))
        return -1;
    result->exit_status = 0;
    bool failed = engine->prepare(&job, error);
    result->subject = scope_describe(&job.scope, result->arena, &result->command);
    failed = failed || repeat(engine, &job, error);
    launch_abandon(&job.command);
    if (engine->close)
        engine->close(&job);
    input_close(&job.input);
    scope_close(&job.scope);
    arena_free(&job.scratch);
    if (failed)
        result->exit_status = job.command.never_ran ? job.command.status : EXIT_TALLY;
    return failed ? -1 : 0;
}
