/* Runs a command that counts its own regions. Tally holds no counter while it does. */
#include "engines/engines.h"
#include "read/regions/load.h"
#include "region/channel.h"
#include "self/thread_plan.h"
#include "support/program.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where the command's processes leave their files. */
struct region_folders {
    const char *outer, *inner;
};

static int check_plan(struct thread_plan *plan, const struct run_request *request,
                      struct arena *arena, tally_error *error)
{
    struct selection_request wanted = {
        .events = request->events, .metrics = request->metrics, .default_if_empty = true};
    if (thread_plan_make(plan, &wanted, request->privilege, error))
        return -1;
    if (request->exact && plan->turn_count > 1)
        return FAIL(error, EINVAL,
                    "these events take %zu turns at the counters, and --regions counts in one run; "
                    "count fewer, or leave out --exact",
                    plan->turn_count);
    tally_error refusal;
    if (!thread_plan_check(plan, request->strict, &refusal))
        return 0;
    bool can_simulate =
        !host_core_pmus(plan->machine->host).count && program_simulator_path(arena, NULL);
    return FAIL(error, refusal.code, "%s%s", refusal.message,
                can_simulate ? ". --sim counts instructions, branches and cache misses in regions "
                               "without counters"
                             : "");
}

/* Does what the program will do, so that a mistake shows before it runs. */
static int rehearse(const struct run_request *request, struct arena *arena, tally_error *error)
{
    struct thread_plan plan = {.machine = machine_open(NULL, error)};
    if (!plan.machine)
        return -1;
    int failed = check_plan(&plan, request, arena, error);
    thread_plan_free(&plan);
    return failed;
}

/* Memory is best: a file's pages fault again each time that they have been written to disk. */
static const char *make_folder(struct arena *arena, tally_error *error)
{
    const char *parents[] = {getenv("TMPDIR"), "/dev/shm", "/tmp", "."};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        char *parent = parents[i] ? realpath(parents[i], NULL) : NULL;
        char *folder = parent ? mkdtemp(arena_format(arena, "%s/tally-XXXXXX", parent)) : NULL;
        free(parent);
        if (folder)
            return folder;
    }
    error_format(error, errno, "cannot make a folder for the regions: %s; set TMPDIR",
                 strerror(errno));
    return NULL;
}

/*
 * The command may go on as another user, so anyone who knows this folder's name may write in it,
 * and nobody else can list that name. A process that outlives the run cannot make it again.
 */
static const char *make_inner_folder(struct arena *arena, const char *outer, tally_error *error)
{
    char *folder = mkdtemp(arena_format(arena, "%s/XXXXXX", outer));
    if (folder && !chmod(folder, 01733) && !chmod(outer, 0711))
        return folder;
    error_format(error, errno, "cannot prepare %s for the regions: %s; set TMPDIR", outer,
                 strerror(errno));
    if (folder)
        rmdir(folder);
    return NULL;
}

static void add_setting(struct arena *arena, string_list *environment, const char *variable,
                        const string_list *values)
{
    struct buffer setting = {.arena = arena};
    buffer_format(&setting, "%s=", variable);
    buffer_join(&setting, values, ",");
    VECTOR_PUSH(arena, environment, buffer_string(&setting));
}

static string_list environment_for(const struct run_request *request, struct arena *arena,
                                   const char *folder)
{
    const char *privilege = request->privilege == PRIVILEGE_USER     ? "user"
                            : request->privilege == PRIVILEGE_KERNEL ? "kernel"
                                                                     : "";
    string_list environment = {0};
    add_setting(arena, &environment, REGION_FOLDER_VARIABLE, &(string_list){&folder, 1, 1});
    add_setting(arena, &environment, REGION_PRIVILEGE_VARIABLE, &(string_list){&privilege, 1, 1});
    add_setting(arena, &environment, REGION_EVENTS_VARIABLE, &request->events);
    add_setting(arena, &environment, REGION_METRICS_VARIABLE, &request->metrics);
    return environment;
}

/* Removes the files, and adds them to the loader if there is one. */
static void collect(struct region_loader *loader, const char *folder)
{
    struct arena scratch = {0};
    string_list paths = loader_list(&scratch, folder);
    VECTOR_EACH (path, &paths) {
        if (loader)
            loader_add(loader, *path);
        unlink(*path);
    }
    arena_free(&scratch);
}

static int prepare(struct job *job, tally_error *error)
{
    struct arena *arena = job->result->arena;
    struct region_folders *folders = job->state = ARENA_NEW(arena, struct region_folders, 1);
    if (rehearse(job->request, arena, error))
        return -1;
    folders->outer = make_folder(arena, error);
    if (folders->outer)
        folders->inner = make_inner_folder(arena, folders->outer, error);
    if (!folders->inner)
        return -1;
    job->launch.environment = environment_for(job->request, arena, folders->inner);
    return 0;
}

static int run_once(struct job *job, tally_error *error)
{
    struct region_folders *folders = job->state;
    struct region_channel channel;
    channel_open(&channel, &job->launch.environment);
    bool failed = job_hold(job, error) || job_wait(job, error);
    int loss = channel_close(&channel);
    bool is_kept = !failed && job_keep_run(job);
    struct region_loader loader = {.totals = {.result = job->result,
                                              .key = job->key,
                                              .refuses_estimates = job->request->exact}};
    collect(is_kept ? &loader : NULL, folders->inner);
    if (!is_kept)
        return failed ? -1 : 0;
    loader_add_loss(&loader, loss);
    return loader_finish(&loader, error);
}

static void remove_folders(struct job *job)
{
    struct region_folders *folders = job->state;
    if (folders->inner)
        rmdir(folders->inner);
    if (folders->outer)
        rmdir(folders->outer);
}

const struct engine regions_engine = {prepare, run_once, remove_folders};
