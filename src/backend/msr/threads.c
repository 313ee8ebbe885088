#include "backend/msr/threads.h"

#include "backend/msr/setting.h"

static int check_addresses(const struct register_layout *layout, tally_error *error)
{
    if (!layout->banks[ROLE_SELECTOR].address)
        return FAIL(error, ENOTSUP, "only x86 CPUs have /dev/cpu/N/msr; use the perf back end");
    for (int index = 0; index < ROLE_SHARED_EXTRA; index++) {
        enum register_role role = (enum register_role)index;
        uint64_t counters = role <= ROLE_WIDE_COUNT    ? layout->general
                            : role == ROLE_FIXED_COUNT ? layout->fixed
                                                       : 1;
        for (unsigned number = 0; layout_has(layout, role) && number < GENERAL_LIMIT; number++)
            if (counters >> number & 1 &&
                device_check_allowed(layout_register(layout, role, number).address, 0, error))
                return -1;
    }
    return 0;
}

static int read_layouts(struct thread_set *set, tally_error *error)
{
    const core_type_list *cores = machine_core_types(set->machine, error);
    if (!cores)
        return -1;
    if (!VECTOR_RESERVE(&set->arena, &set->layouts, cores->count))
        return FAIL_NO_MEMORY(error);
    VECTOR_EACH (core, cores) {
        struct register_layout *layout = &set->layouts.items[set->layouts.count++];
        if (msr_layout_read(layout, core, set->machine->host, error) ||
            check_addresses(layout, error))
            return -1;
    }
    return 0;
}

static const struct register_layout *layout_of_cpu(const struct thread_set *set, int cpu)
{
    VECTOR_EACH (layout, &set->layouts) {
        /* A hybrid has one layout too, while its other cores are offline. */
        const struct pmu *pmu = layout->core->pmu;
        if (pmu && pmu->lists_cpus ? id_list_has(&pmu->cpus, cpu) : set->layouts.count == 1)
            return layout;
    }
    return NULL;
}

/* Writes nothing. */
static struct msr_thread *lock_thread(struct thread_set *set, int cpu, tally_error *error)
{
    struct msr_thread *thread = ARENA_NEW(&set->arena, struct msr_thread, 1);
    if (!thread || !VECTOR_RESERVE(&set->arena, &set->threads, 1)) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    thread->layout = layout_of_cpu(set, cpu);
    if (!thread->layout) {
        error_format(error, ENOTSUP, "the kernel does not say which type of core CPU %d is", cpu);
        return NULL;
    }
    if (journal_open(&thread->journal, set->machine->host, cpu, error))
        return NULL;
    thread->place = host_cpu_place(set->machine->host, cpu);
    set->threads.items[set->threads.count++] = thread;
    return thread;
}

static int find_busy(struct msr_thread *thread, bool fixed, uint64_t *busy, tally_error *error)
{
    const struct register_layout *layout = thread->layout;
    const struct counter_set *counters = &layout->core->counters;
    uint64_t reached = fixed ? layout->fixed : layout->general;
    /* Some counters exist only with SMT off. */
    uint64_t certain = fixed ? counters->fixed : counters->general;
    *busy = (certain | (fixed ? 0 : counters->general_smt_off)) & ~reached;
    for (unsigned number = 0; number < GENERAL_LIMIT; number++) {
        uint64_t bit = UINT64_C(1) << number, control = 0;
        if (!(reached & bit))
            continue;
        struct counter_setting counter = setting_of_counter(layout, fixed, number);
        int missing =
            device_read(&thread->journal.device, counter.control.address, &control, error);
        if (missing && certain & bit)
            return -1;
        if (missing || control & counter.enabled_mask)
            *busy |= bit;
    }
    return 0;
}

static int survey(struct msr_thread *thread, tally_error *error)
{
    const struct register_bank *wide = &thread->layout->banks[ROLE_WIDE_COUNT];
    uint64_t capabilities = 0;
    thread->wide_writes = wide->present &&
                          device_read(&thread->journal.device, (uint32_t)wide->capability,
                                      &capabilities, NULL) == 0 &&
                          capabilities >> wide->bit & 1;
    if (journal_recover(&thread->journal, error) ||
        find_busy(thread, false, &thread->busy_general, error))
        return -1;
    return find_busy(thread, true, &thread->busy_fixed, error);
}

int threads_open(struct thread_set *set, struct machine *machine, const id_list *cpus,
                 tally_error *error)
{
    *set = (struct thread_set){.machine = machine};
    if (!machine->host)
        return FAIL(error, EINVAL, "only the host's registers can be programmed");
    if (read_layouts(set, error))
        return -1;
    VECTOR_EACH (cpu, cpus)
        if (!lock_thread(set, *cpu, error))
            return -1;
    VECTOR_EACH (thread, &set->threads) {
        (*thread)->chosen = true;
        if (survey(*thread, error))
            return -1;
    }
    return 0;
}

struct msr_thread *threads_get(struct thread_set *set, int cpu, tally_error *error)
{
    VECTOR_EACH (thread, &set->threads)
        if (thread_cpu(*thread) == cpu)
            return *thread;
    struct msr_thread *thread = lock_thread(set, cpu, error);
    if (!thread || survey(thread, error) == 0)
        return thread;
    set->threads.count--;
    journal_close(&thread->journal, NULL);
    return NULL;
}

int threads_close(struct thread_set *set, tally_error *error)
{
    int status = 0;
    while (set->threads.count)
        status |= journal_close(&set->threads.items[--set->threads.count]->journal, error);
    arena_free(&set->arena);
    return status;
}

bool places_share(struct cpu_place left, struct cpu_place right, enum sharing sharing)
{
    if (sharing == SHARED_BY_SOCKET)
        return left.socket == right.socket;
    return sharing == SHARED_BY_CORE && left.core == right.core;
}
