#include "run/rank.h"

#include "base/buffer.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

/* The names of a launcher's variables. Any but the rank's may be NULL. */
struct launcher {
    const char *rank, *count, *rank_on_node, *job, *step;
};

/* Innermost first: mpirun inside a Slurm job passes on Slurm's variables, which are not its own. */
static const struct launcher launchers[] = {
    {"TALLY_RANK", "TALLY_RANK_COUNT", "TALLY_LOCAL_RANK", NULL, NULL},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "PMIX_NAMESPACE",
     NULL},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK", NULL, NULL},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "PMI_JOBID", NULL},
    {"PMI_ID", NULL, "MPI_LOCALRANKID", NULL, NULL},
    {"PMIX_RANK", NULL, NULL, "PMIX_NAMESPACE", NULL},
    {"PALS_RANKID", NULL, "PALS_LOCAL_RANKID", "PALS_APID", NULL},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", "FLUX_JOB_ID", NULL},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_JOB_ID", "SLURM_STEP_ID"},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID", "SLURM_JOB_ID", "SLURM_STEP_ID"},
};

static const char *text_in(const char *variable)
{
    return variable ? getenv(variable) : NULL;
}

/* -1 if the variable holds no number. */
static int number_in(const char *variable)
{
    const char *text = text_in(variable);
    uint64_t number = 0;
    if (!text || !text_to_unsigned_in(text_trim(text_of(text)), 10, &number) || number > INT_MAX)
        return -1;
    return (int)number;
}

/*
 * A batch script has a rank of 0 and the job's task count, though it runs alone. So does salloc's
 * shell, whose step has a number near 2^32.
 */
static bool is_job_script(const struct launcher *launcher)
{
    return strcmp(launcher->rank, "SLURM_PROCID") == 0 && number_in(launcher->rank) == 0 &&
           getenv("SLURM_JOB_ID") && number_in("SLURM_STEP_ID") < 0;
}

struct rank rank_detect(void)
{
    struct rank rank = {0};
    int on_node = -1;
    for (const struct launcher *launcher = launchers; launcher < launchers + COUNT_OF(launchers);
         launcher++) {
        int number = number_in(launcher->rank);
        if (number < 0 || is_job_script(launcher) || (rank.known && number != rank.number))
            continue;
        /* An outer launcher's id can differ from node to node. */
        if (!rank.known) {
            rank.job = text_in("TALLY_JOB") ? text_in("TALLY_JOB") : text_in(launcher->job);
            rank.step = text_in("TALLY_JOB") ? NULL : text_in(launcher->step);
        }
        /* srun speaks PMI or PMIx too, and only its own variables have the rest. */
        rank.known = true;
        rank.number = number;
        if (!rank.count && number_in(launcher->count) > number)
            rank.count = number_in(launcher->count);
        if (on_node < 0)
            on_node = number_in(launcher->rank_on_node);
    }
    rank.shares_node = on_node > 0;
    return rank;
}

static const char *host_name(struct arena *arena)
{
    struct utsname system;
    return uname(&system) ? "unknown" : arena_string(arena, system.nodename);
}

void rank_label(const struct rank *rank, struct result *result)
{
    result->has_rank = rank->known;
    result->rank = rank->number;
    result->rank_count = rank->count;
    result->job = rank->job && rank->step
                      ? arena_format(result->arena, "%s.%s", rank->job, rank->step)
                      : rank->job;
    if (rank->known)
        result->host_name = host_name(result->arena);
}

/* Devices and pipes take the writes of many, as do the standard streams wherever they lead. */
static bool is_stream(const char *path)
{
    struct text name = text_of(path);
    struct stat file;
    return text_equals(name, "-") || text_take_prefix(&name, "/dev/std") ||
           text_take_prefix(&name, "/dev/fd/") || text_take_prefix(&name, "/proc/self/fd/") ||
           (!stat(path, &file) && !S_ISREG(file.st_mode));
}

static const char *with_rank(struct arena *arena, const char *path, int rank)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *extension = strrchr(name, '.');
    if (!extension || extension == name)
        extension = name + strlen(name);
    return arena_format(arena, "%.*s.%d%s", (int)(extension - path), path, rank, extension);
}

const char *rank_own_path(const struct rank *rank, struct arena *arena, const char *pattern)
{
    if (!pattern)
        return NULL;
    struct buffer expanded = {.arena = arena};
    bool has_rank = false;
    for (const char *at = pattern; *at; at++) {
        bool is_field = at[0] == '%' && at[1] && strchr("rh%", at[1]);
        at += is_field;
        has_rank |= is_field && *at == 'r';
        if (is_field && *at == 'r')
            buffer_format(&expanded, "%d", rank->number);
        else if (is_field && *at == 'h')
            buffer_add(&expanded, host_name(arena));
        else
            buffer_repeat(&expanded, *at, 1);
    }
    const char *path = buffer_string(&expanded);
    bool is_alone = !rank->known || rank->count == 1;
    return has_rank || is_alone || is_stream(path) ? path : with_rank(arena, path, rank->number);
}
