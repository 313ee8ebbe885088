#include "engines/sampler/engine.h"

#include "base/clock.h"
#include "engines/sampler/choose.h"
#include "engines/sampler/collect.h"
#include "engines/sampler/totals.h"
#include "run/attach.h"
#include "run/machine.h"
#include "support/program.h"
#include "symbols/debug_file.h"

#include <unistd.h>

enum {
    /* With few samples, files must still be opened before they are deleted. */
    LONGEST_WAIT_MILLISECONDS = 100
};

static int prepare(struct job *job, tally_error *error)
{
    struct sampler *sampler = job->state;
    struct scope *scope = &job->scope;
    sampler->arena = job->result->arena;
    stacks_init(&sampler->stacks, sampler->profile);
    if (!job->launch.command.count && scope_is_empty(scope))
        return FAIL(error, EINVAL, "give a command to profile, or -p PID, or -a");
    sampler->machine = run_host_machine(error);
    if (!sampler->machine || scope_resolve(scope, sampler->arena, sampler->machine->host, error))
        return -1;
    const id_list *online = host_online_cpus(sampler->machine->host);
    sampler->whole_cpus = scope->cpus.count && !scope_has_tasks(scope);
    sampler->start_on_exec = job_measures_command(job);
    sampler->cpus = scope->cpus.count ? scope->cpus : *online;
    if (scope_has_tasks(scope))
        job->task_cpus = online;
    return choose_events(sampler, job->request, error);
}

static int collect(void *sampler, int events, tally_error *error)
{
    (void)events, (void)error;
    collect_samples(sampler);
    return LOOP_GO_ON;
}

static int follow_threads(void *sampler, const id_list *threads, tally_error *error)
{
    return sampler_follow(sampler, threads, error);
}

static int follow(struct job *job, tally_error *error)
{
    struct sampler *sampler = job->state;
    int thread = sampler->whole_cpus ? -1 : job->command.pid;
    if (!scope_has_tasks(&job->scope))
        return sampler_follow(sampler, &(id_list){.items = &thread, .count = 1}, error);
    enum attach_outcome outcome =
        attach_to_tasks(&job->scope, sampler->arena, follow_threads, sampler, error);
    if (outcome == ATTACH_MAY_MISS_THREADS)
        job_note_escape(job, ATTACH_MISS_NOTE);
    return outcome == ATTACH_FAILED ? -1 : 0;
}

static int run_once(struct job *job, tally_error *error)
{
    struct sampler *sampler = job->state;
    if (job_hold(job, error) || sampler_open(sampler, error) || follow(job, error))
        return -1;
    debug_file_allow_downloads(sampler->downloads_debug_files);
    VECTOR_EACH (descriptor, &sampler->ring_descriptors)
        loop_watch(&job->loop, *descriptor, collect, sampler);
    loop_every(&job->loop, LONGEST_WAIT_MILLISECONDS * NANOSECONDS_PER_MILLISECOND, collect,
               sampler);

    sampler->started_at = clock_nanoseconds();
    if (!sampler->start_on_exec)
        sampler_switch(sampler, true);
    VECTOR_EACH (pid, &job->scope.processes)
        processes_get(&sampler->stacks.processes, (uint32_t)*pid);
    if (!job->launch.command.count && isatty(STDERR_FILENO))
        program_say("sampling %s; press Ctrl-C for the report", job->result->subject);
    if (job_wait(job, error))
        return -1;
    sampler_switch(sampler, false);
    result_row(job->result, job->key)->seconds =
        seconds_of(clock_nanoseconds() - sampler->started_at);
    job_keep_run(job);
    collect_samples(sampler);
    collect_readings(sampler);
    sampler_close(sampler);
    stacks_name(&sampler->stacks);
    totals_store(job, sampler);
    return 0;
}

static void close_engine(struct job *job)
{
    struct sampler *sampler = job->state;
    sampler_close(sampler);
    stacks_close(&sampler->stacks);
}

const struct engine sampler_engine = {prepare, run_once, close_engine};
