/* The back end over /dev/cpu/N/msr. Slices that are neither core events nor energy go to perf. */
#include "backend/backend.h"
#include "backend/msr/counters.h"
#include "backend/msr/energy.h"
#include "base/clock.h"

#include <stdlib.h>

/* Above what any CPU does. They bound the time in which a register can wrap. */
#define MOST_EVENTS_A_SECOND 3.2e10
#define MOST_WATTS 1000.0
#define READS_A_WRAP 8

struct msr_backend {
    struct backend backend;
    struct thread_set set;
    meter_list meters;
    struct backend *perf;
};

/* A register that is read for one placement. */
struct gauge {
    uint32_t address; /* 0 if another CPU counts it */
    unsigned width, shift;
    const struct counter_setting *share; /* if it is one, of the slots counter */
    uint64_t last, total;
};

struct msr_group {
    struct msr_backend *owner;
    struct arena arena;
    struct backend_group *delegate;

    struct counters counters; /* with no settings, for energy */
    VECTOR(struct gauge) gauges;
    double seconds_to_wrap;
    bool running, has_shares;
    uint64_t read_at, nanoseconds;
};

static struct msr_group *group_of(struct backend_group *group)
{
    return (struct msr_group *)(void *)group;
}

static bool is_first_of_socket(const struct thread_set *set, const struct msr_thread *thread)
{
    VECTOR_EACH (other, &set->threads)
        if ((*other)->chosen && places_share((*other)->place, thread->place, SHARED_BY_SOCKET))
            return *other == thread;
    return true;
}

static void leave_shared_to_first(struct counters *counters)
{
    size_t kept = 0;
    VECTOR_EACH (setting, &counters->settings)
        if (setting->sharing != SHARED_BY_SOCKET ||
            is_first_of_socket(counters->set, counters->thread))
            counters->settings.items[kept++] = *setting;
    counters->settings.count = kept;
}

static void watch(struct msr_group *group, size_t placement, struct gauge gauge,
                  double most_a_second)
{
    double seconds = (double)low_bits(gauge.width) / most_a_second;
    group->gauges.items[placement] = gauge;
    if (group->seconds_to_wrap <= 0 || seconds < group->seconds_to_wrap)
        group->seconds_to_wrap = seconds;
    struct backend *backend = &group->owner->backend;
    if (seconds / READS_A_WRAP < seconds_of(backend->longest_sleep))
        backend->longest_sleep = (uint64_t)(seconds / READS_A_WRAP * 1e9) + 1;
}

static int open_core(struct msr_group *group, const struct selection *selection,
                     const struct slice *slice, struct refusal *refusal)
{
    struct counters *counters = &group->counters;
    const struct register_layout *layout = counters->thread->layout;
    if (layout->core != slice->core)
        return FAIL(&refusal->error, ENOTSUP, "CPU %d is another type of core",
                    thread_cpu(counters->thread));
    if (settings_of_slice(&counters->settings, &group->arena, layout, selection, slice,
                          counters->thread->busy_general, &refusal->placement, &refusal->error))
        return -1;
    leave_shared_to_first(counters);
    VECTOR_EACH (setting, &counters->settings) {
        struct gauge gauge = {.address = setting->count.address, .width = setting->width};
        if (setting->slots_address) {
            gauge.share = setting;
            group->gauges.items[setting->placement] = gauge;
            group->has_shares = true;
        } else if (setting->use == USE_EVENT) {
            watch(group, setting->placement, gauge, MOST_EVENTS_A_SECOND);
        }
    }
    return counters_claim(counters, &refusal->placement, &refusal->error);
}

static const struct energy_meter *meter_of(const struct msr_backend *owner,
                                           const struct selection *selection,
                                           const struct placement *placement)
{
    return energy_meter_of(&owner->meters, placed_part(selection, placement));
}

static bool is_energy(const struct msr_backend *owner, const struct selection *selection,
                      const struct slice *slice)
{
    VECTOR_EACH (placement, &slice->placements)
        if (!meter_of(owner, selection, placement))
            return false;
    return true;
}

static int open_registers(struct msr_group *group, const struct selection *selection,
                          const struct slice *slice, struct target target, struct refusal *refusal)
{
    struct thread_set *set = &group->owner->set;
    if (target.cpu < 0 || target.thread != -1 || target.cgroup >= 0)
        return FAIL(&refusal->error, EINVAL,
                    "the msr back end counts whole CPUs, not tasks or cgroups");
    group->counters = (struct counters){set, threads_get(set, target.cpu, &refusal->error), {0}};
    if (!group->counters.thread)
        return -1;
    group->gauges.count = slice->placements.count;
    group->gauges.items = ARENA_NEW(&group->arena, struct gauge, group->gauges.count);
    if (!group->gauges.items)
        return FAIL_NO_MEMORY(&refusal->error);
    if (slice->core)
        return open_core(group, selection, slice, refusal);
    for (size_t i = 0; i < slice->placements.count; i++) {
        const struct energy_meter *meter =
            meter_of(group->owner, selection, &slice->placements.items[i]);
        watch(group, i,
              (struct gauge){(uint32_t)meter->address, ENERGY_WIDTH, .shift = meter->shift},
              MOST_WATTS * (double)(UINT64_C(1) << (ENERGY_WIDTH - meter->shift)));
    }
    return 0;
}

static tally_cause cause_of(int code)
{
    if (code == ENOTSUP || code == EIO)
        return TALLY_CAUSE_UNSUPPORTED;
    return code == EBUSY || code == ENXIO ? TALLY_CAUSE_NOT_COUNTED : TALLY_CAUSE_NONE;
}

static void free_group(struct msr_group *group)
{
    arena_free(&group->arena);
    free(group);
}

static struct backend_group *open_group(struct backend *backend, const struct selection *selection,
                                        const struct slice *slice, struct target target,
                                        struct refusal *refusal)
{
    struct msr_backend *owner = (struct msr_backend *)backend;
    struct msr_group *group = calloc(1, sizeof *group);
    *refusal = (struct refusal){.placement = NO_INDEX};
    if (!group) {
        (void)FAIL_NO_MEMORY(&refusal->error);
        return NULL;
    }
    group->owner = owner;
    if (!slice->core && !is_energy(owner, selection, slice)) {
        group->delegate =
            owner->perf->operations->open(owner->perf, selection, slice, target, refusal);
        if (group->delegate)
            return (struct backend_group *)group;
    } else if (open_registers(group, selection, slice, target, refusal) == 0) {
        return (struct backend_group *)group;
    } else {
        refusal->cause = cause_of(refusal->error.code);
    }
    free_group(group);
    return NULL;
}

/* The slots that a share stands for, since the counters were cleared. */
static int read_share(const struct msr_device *device, const struct counter_setting *share,
                      uint64_t *value, tally_error *error)
{
    uint64_t slots = 0, fields = 0, whole = low_bits(share->width);
    if (device_read(device, share->slots_address, &slots, error) ||
        device_read(device, share->count.address, &fields, error))
        return -1;
    *value = slots * (fields >> share->shift & whole) / whole;
    return 0;
}

/* Adds what the registers have counted since the last call. */
static int gather(struct msr_group *group, tally_error *error)
{
    const struct msr_device *device = &group->counters.thread->journal.device;
    uint64_t now = clock_nanoseconds(), gap = now - group->read_at;
    if (group->seconds_to_wrap > 0 && seconds_of(gap) > group->seconds_to_wrap)
        return FAIL(error, EOVERFLOW,
                    "Tally did not run for %.0f s, in which a counter of CPU %d may have wrapped",
                    seconds_of(gap), device->cpu);
    VECTOR_EACH (gauge, &group->gauges) {
        uint64_t value = 0;
        if (gauge->share ? read_share(device, gauge->share, &value, error)
                         : gauge->address && device_read(device, gauge->address, &value, error))
            return -1;
        gauge->total += gauge->share ? value : (value - gauge->last) & low_bits(gauge->width);
        gauge->last = value;
    }
    group->nanoseconds += gap;
    group->read_at = now;
    return 0;
}

static int start_group(struct backend_group *handle, tally_error *error)
{
    struct msr_group *group = group_of(handle);
    const struct counters *counters = &group->counters;
    if (group->delegate)
        return group->owner->perf->operations->start(group->delegate, error);
    if (group->running)
        return 0;
    if (counters->settings.count && counters_program(counters, PHASE_ALL, error))
        return -1;
    VECTOR_EACH (gauge, &group->gauges) {
        gauge->last = 0;
        bool runs_freely = gauge->address && !counters->settings.count;
        if (runs_freely &&
            device_read(&counters->thread->journal.device, gauge->address, &gauge->last, error))
            return -1;
    }
    group->read_at = clock_nanoseconds();
    group->running = true;
    return 0;
}

static int stop_group(struct backend_group *handle, tally_error *error)
{
    struct msr_group *group = group_of(handle);
    if (group->delegate)
        return group->owner->perf->operations->stop(group->delegate, error);
    if (!group->running)
        return 0;
    group->running = false;
    return counters_stop(&group->counters, error) ? -1 : gather(group, error);
}

/*
 * A share is a ratio of all the slots since the last clearing, so its counters start again at each
 * reading, as in Linux. Others run on, and are checked after they are read, to cover the values.
 */
static int catch_up(struct backend_group *handle, tally_error *error)
{
    struct msr_group *group = group_of(handle);
    if (group->has_shares)
        return stop_group(handle, error) ? -1 : start_group(handle, error);
    return gather(group, error) ? -1 : counters_verify(&group->counters, error);
}

static int read_group(struct backend_group *handle, struct reading *readings, tally_error *error)
{
    struct msr_group *group = group_of(handle);
    if (group->delegate)
        return group->owner->perf->operations->read(group->delegate, readings, error);
    if (group->running && catch_up(handle, error))
        return -1;
    VECTOR_EACH (gauge, &group->gauges)
        *readings++ = (struct reading){gauge->total << gauge->shift, group->nanoseconds,
                                       gauge->address ? group->nanoseconds : 0};
    return 0;
}

static void close_group(struct backend_group *handle)
{
    struct msr_group *group = group_of(handle);
    if (group->delegate)
        group->owner->perf->operations->close(group->delegate);
    else
        stop_group(handle, NULL);
    free_group(group);
}

static void destroy(struct backend *backend)
{
    struct msr_backend *owner = (struct msr_backend *)backend;
    threads_close(&owner->set, NULL);
    if (owner->perf)
        owner->perf->operations->destroy(owner->perf);
    free(owner);
}

static const struct backend_operations operations = {
    .open = open_group,
    .start = start_group,
    .stop = stop_group,
    .read = read_group,
    .close = close_group,
    .destroy = destroy,
};

struct backend *msr_backend_open(struct machine *machine, const id_list *cpus, tally_error *error)
{
    struct msr_backend *owner = calloc(1, sizeof *owner);
    if (!owner) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    owner->backend = (struct backend){
        .operations = &operations,
        .name = "msr",
        .whole_cpus_only = true,
        .needs_rotation = true,
        .longest_sleep = NANOSECONDS_PER_SECOND,
    };
    if (threads_open(&owner->set, machine, cpus, error) == 0 &&
        energy_find(&owner->meters, &owner->set, error) == 0)
        owner->perf = perf_backend_open(machine, error);
    if (!owner->perf) {
        destroy(&owner->backend);
        return NULL;
    }
    VECTOR_EACH (thread, &owner->set.threads) {
        owner->backend.busy_general |= (*thread)->busy_general;
        owner->backend.busy_fixed |= (*thread)->busy_fixed;
    }
    return &owner->backend;
}
