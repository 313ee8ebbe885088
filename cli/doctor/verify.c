/* Counts the kernels through the library, as a program would. */
#include "doctor/doctor.h"
#include "doctor/kernels.h"
#include "tally.h"

enum {
    TRIES = 5
};

/* False unless both reads are exact. */
static bool count_run(tally_counters *counters, const struct kernel *kernel, uint64_t rounds,
                      uint64_t *count)
{
    uint64_t before;
    int status = tally_reset(counters, NULL) | tally_read(counters, &before);
    kernel->run(rounds);
    status |= tally_read(counters, count);
    *count -= before;
    return !status;
}

/* The difference of two sizes leaves out all that is not the loop. */
static struct value count_kernel(tally_counters *counters, const struct kernel *kernel)
{
    uint64_t once, twice;
    if (!count_run(counters, kernel, kernel->rounds, &once) ||
        !count_run(counters, kernel, 2 * kernel->rounds, &twice))
        return value_unavailable(
            TALLY_CAUSE_NOT_COUNTED,
            "other programs keep taking its counter; try when they have ended");
    return value_integer(twice > once ? twice - once : 0, TALLY_COUNTED);
}

static const char *event_of(struct arena *arena, const struct kernel *kernel)
{
    return kernel->event ? kernel->event
                         : arena_format(arena, "mem:%p/8:w:u", (void *)&kernel_watched);
}

/* Gives whether it read in user space. */
static bool verify(struct diagnosis *diagnosis, const struct kernel *kernel, bool kernel_reads)
{
    struct arena *arena = diagnosis->arena;
    double expected = (double)kernel->rounds * kernel->each;
    struct verification result = {.event = kernel->event ? kernel->event : "breakpoint",
                                  .work = kernel->work,
                                  .expected = (uint64_t)expected,
                                  .low = (uint64_t)(expected * kernel->low),
                                  .high = (uint64_t)(expected * kernel->high)};
    tally_error error;
    tally_options options = {.size = sizeof options, .kernel_reads = kernel_reads};
    tally_counters *counters = tally_open(event_of(arena, kernel), &options, &error);
    bool in_user_space = counters && tally_reads_in_user_space(counters);
    if (in_user_space)
        result.work = arena_format(arena, "%s, read in user space", kernel->work);
    if (!counters)
        result.counted =
            value_unavailable(TALLY_CAUSE_UNSUPPORTED, arena_string(arena, reason_in(&error)));
    for (int try = 0; counters && try < TRIES; try++) {
        result.counted = count_kernel(counters, kernel);
        if (value_known(&result.counted) && !verification_is_wrong(&result))
            break;
    }
    tally_close(counters);
    VECTOR_PUSH(arena, &diagnosis->verifications, result);
    return in_user_space;
}

void doctor_verify(struct diagnosis *diagnosis)
{
    for (const struct kernel *kernel = kernels; kernel->run; kernel++)
        if (verify(diagnosis, kernel, false))
            verify(diagnosis, kernel, true);
}
