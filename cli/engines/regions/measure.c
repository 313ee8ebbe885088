/* Runs a command that counts its own regions. Tally holds no counter while it does. */
#include "run/measure.h"
#include "read/regions/load.h"
#include "read/regions/regions.h"
#include "run/signals.h"
#include "self/recipe.h"
#include "support/program.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int check_recipe(struct recipe *recipe, const struct measure_request *request,
                        struct arena *arena, tally_error *error)
{
    struct selection_request wanted = {
        .events = request->events, .metrics = request->metrics, .default_if_empty = true};
    if (recipe_make(recipe, &wanted, request->privilege, error))
        return -1;
    if (request->exact && recipe->turn_count > 1)
        return FAIL(error, EINVAL,
                    "these events take %zu turns at the counters, and --regions counts in one run; "
                    "count fewer, or leave out --exact",
                    recipe->turn_count);
    tally_error refusal;
    if (!recipe_check(recipe, request->strict, &refusal))
        return 0;
    bool can_simulate =
        !host_core_pmus(recipe->machine->host).count && program_simulator_path(arena, NULL);
    return FAIL(error, refusal.code, "%s%s", refusal.message,
                can_simulate ? ". --sim counts instructions, branches and cache misses in regions "
                               "without counters"
                             : "");
}

/* Does what the program will do, so that a mistake shows before it runs. */
static int rehearse(const struct measure_request *request, struct arena *arena, tally_error *error)
{
    struct recipe recipe = {.machine = machine_open(NULL, error)};
    if (!recipe.machine)
        return -1;
    int failed = check_recipe(&recipe, request, arena, error);
    recipe_free(&recipe);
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

static string_list environment_for(const struct measure_request *request, struct arena *arena,
                                   const char *folder)
{
    const char *privilege = request->privilege == PRIVILEGE_USER     ? "user"
                            : request->privilege == PRIVILEGE_KERNEL ? "kernel"
                                                                     : "";
    string_list environment = {0};
    VECTOR_EACH (setting, &request->launch.environment)
        VECTOR_PUSH(arena, &environment, *setting);
    add_setting(arena, &environment, REGION_FOLDER_VARIABLE, &(string_list){&folder, 1, 1});
    add_setting(arena, &environment, REGION_PRIVILEGE_VARIABLE, &(string_list){&privilege, 1, 1});
    add_setting(arena, &environment, REGION_EVENTS_VARIABLE, &request->events);
    add_setting(arena, &environment, REGION_METRICS_VARIABLE, &request->metrics);
    return environment;
}

static void collect(struct region_loader *loader, const char *folder)
{
    struct arena scratch = {0};
    string_list paths = loader_list(&scratch, folder);
    VECTOR_EACH (path, &paths) {
        loader_add(loader, *path);
        unlink(*path);
    }
    arena_free(&scratch);
}

static int run_all(const struct measure_request *request, struct region_loader *loader,
                   const char *folder, struct statistics *elapsed, tally_error *error)
{
    struct result *result = loader->totals.result;
    struct repeated_input input = {0};
    struct launch_options options = request->launch;
    options.environment = environment_for(request, result->arena, folder);
    if (request->runs > 1 && !options.input)
        options.input = &input;
    struct launch launch;
    int failed;
    do {
        launch = (struct launch){0};
        failed = launch_run(&launch, &options, error);
        collect(loader, folder);
        result->exit_status = launch.status;
        statistics_add(elapsed, launch.seconds);
        measure_add_usage(result, &launch, elapsed->count);
    } while (!failed && elapsed->count < request->runs && !launch.status &&
             !signals_interruption());
    input_close(&input);
    return failed;
}

int regions_measure(const struct measure_request *request, struct result *result,
                    tally_error *error)
{
    result->exit_status = EXIT_TALLY;
    result->command = request->launch.command;
    const char *outer =
        rehearse(request, result->arena, error) ? NULL : make_folder(result->arena, error);
    if (!outer)
        return -1;
    const char *folder = make_inner_folder(result->arena, outer, error);
    struct region_loader loader = {
        .totals = {.result = result, .refuses_estimates = request->exact}};
    struct statistics elapsed = {0};
    int failed = !folder || run_all(request, &loader, folder, &elapsed, error);
    if (folder)
        rmdir(folder);
    rmdir(outer);
    if (failed)
        return -1;
    if (loader_finish(&loader, error)) {
        result->exit_status = EXIT_TALLY;
        return -1;
    }
    result->has_exit_status = true;
    result->total->seconds = elapsed.mean;
    if (elapsed.count > 1)
        result->elapsed = elapsed;
    return 0;
}
