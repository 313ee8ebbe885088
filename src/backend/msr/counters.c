#include "backend/msr/counters.h"

#include <inttypes.h>

static int fail_busy(const struct msr_thread *thread, const struct counter_setting *setting,
                     tally_error *error)
{
    return FAIL(error, EBUSY,
                "counter %s of CPU %d is in use by the kernel or another tool; stop that one first",
                setting_name(setting).text, thread_cpu(thread));
}

static bool is_running(struct msr_thread *thread, const struct counter_setting *setting)
{
    const struct journal_entry *entry =
        journal_find(&thread->journal, setting->control.address, setting->control_mask);
    return entry && entry->written & setting->enabled_mask;
}

static int note_extra(struct msr_thread *thread, const struct counter_setting *setting,
                      tally_error *error)
{
    uint32_t address = setting->extra_address;
    if (journal_note(&thread->journal,
                     (struct journal_entry){address, .guard = GUARD_VALUE, .mask = UINT64_MAX},
                     error))
        return -1;
    /* Any counter that others have enabled may depend on the value. */
    uint64_t original = journal_find(&thread->journal, address, UINT64_MAX)->original;
    if (thread->busy_general & thread->layout->core->counters.general & thread->layout->general &&
        original && original != setting->extra_value)
        return FAIL(error, EBUSY,
                    "register 0x%" PRIx32 " of CPU %d may be in use by the kernel or another "
                    "tool; stop that one first",
                    address, thread_cpu(thread));
    return 0;
}

/* Holds the CPUs that have the same counter or extra register, so that no other run uses it. */
static int claim_neighbours(const struct counters *counters, const struct counter_setting *setting,
                            tally_error *error)
{
    struct msr_thread *thread = counters->thread;
    struct host *host = counters->set->machine->host;
    bool shares_extra = setting->extra_address && layout_has(thread->layout, ROLE_SHARED_EXTRA);
    bool shares_counter = setting->sharing == SHARED_BY_SOCKET;
    if (!shares_extra && !shares_counter)
        return 0;
    VECTOR_EACH (cpu, host_online_cpus(host)) {
        if (!places_share(thread->place, host_cpu_place(host, *cpu),
                          shares_counter ? SHARED_BY_SOCKET : SHARED_BY_CORE))
            continue;
        struct msr_thread *neighbour = threads_get(counters->set, *cpu, error);
        if (!neighbour || (shares_extra && note_extra(neighbour, setting, error)))
            return -1;
        if (shares_counter && neighbour->busy_general >> setting->number & 1)
            return fail_busy(neighbour, setting, error);
    }
    return 0;
}

static int check_free(struct msr_thread *thread, const struct counter_setting *setting,
                      tally_error *error)
{
    uint64_t control = 0;
    if (device_read(&thread->journal.device, setting->control.address, &control, error))
        return -1;
    control &= setting->control_mask;
    struct journal_entry *entry =
        journal_find(&thread->journal, setting->control.address, setting->control_mask);
    if (entry && control == entry->written)
        return 0;
    if (control & setting->enabled_mask)
        return fail_busy(thread, setting, error);
    if (entry) /* someone has used it and let it go */
        entry->written = entry->replaced = control;
    return 0;
}

static int claim(const struct counters *counters, const struct counter_setting *setting,
                 tally_error *error)
{
    struct msr_thread *thread = counters->thread;
    const struct register_layout *layout = thread->layout;
    uint32_t wide = thread->wide_writes && !setting->fixed
                        ? layout_register(layout, ROLE_WIDE_COUNT, setting->number).address
                        : 0;
    const struct journal_entry entries[] = {
        {setting->control.address, .guard = GUARD_VALUE, .mask = setting->control_mask},
        {setting->count.address, wide, GUARD_CONTROL, .mask = UINT64_MAX},
        {layout_register(layout, ROLE_GLOBAL, 0).address, .guard = GUARD_CONTROL,
         .mask = setting->global_bit},
        {layout_register(layout, ROLE_SHARED_ENABLE, 0).address, .guard = GUARD_ALL,
         .mask = (uint64_t)layout_has(layout, ROLE_SHARED_ENABLE)
                 << layout->banks[ROLE_SHARED_ENABLE].bit},
    };
    if (device_check_allowed(setting->control.address, setting->control_value, error) ||
        check_free(thread, setting, error))
        return -1;
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (entries[i].mask && journal_note(&thread->journal, entries[i], error))
            return -1;
    if (setting->extra_address &&
        (device_check_allowed(setting->extra_address, setting->extra_value, error) ||
         note_extra(thread, setting, error)))
        return -1;
    return claim_neighbours(counters, setting, error);
}

int counters_claim(const struct counters *counters, size_t *culprit, tally_error *error)
{
    VECTOR_EACH (setting, &counters->settings) {
        if (setting->use == USE_EVENT)
            *culprit = setting->placement;
        if (claim(counters, setting, error))
            return -1;
    }
    return 0;
}

/* A sibling that shares the register may have moved on to the next turn. */
static bool sibling_wrote(const struct counters *counters, uint32_t address, uint64_t value)
{
    if (!layout_has(counters->thread->layout, ROLE_SHARED_EXTRA))
        return false;
    VECTOR_EACH (sibling, &counters->set->threads) {
        if (!places_share(counters->thread->place, (*sibling)->place, SHARED_BY_CORE))
            continue;
        const struct journal_entry *entry = journal_find(&(*sibling)->journal, address, UINT64_MAX);
        if (entry && entry->written == value && entry->written != entry->original)
            return true;
    }
    return false;
}

/* Gives 1 if the bits differ from what was last written. */
static int compare(const struct counters *counters, uint32_t address, uint64_t mask, bool is_extra,
                   tally_error *error)
{
    struct journal *journal = &counters->thread->journal;
    const struct journal_entry *entry = journal_find(journal, address, mask);
    uint64_t value = 0;
    if (device_read(&journal->device, address, &value, error))
        return -1;
    if (entry &&
        ((value & mask) == entry->written || (is_extra && sibling_wrote(counters, address, value))))
        return 0;
    error_format(error, EBUSY,
                 "register 0x%" PRIx32 " of CPU %d was reprogrammed to 0x%" PRIx64
                 " by the kernel or another tool; stop that one, or use the perf back end",
                 address, journal->device.cpu, value);
    return 1;
}

static int compare_control(const struct counters *counters, const struct counter_setting *setting,
                           tally_error *error)
{
    return compare(counters, setting->control.address, setting->control_mask, false, error);
}

/* Others may set the enable bits of stopped counters, as Linux does, but not clear the rest. */
static int verify_enabled(const struct counters *counters, enum register_role role, uint64_t bits,
                          tally_error *error)
{
    const struct register_layout *layout = counters->thread->layout;
    uint64_t value = 0;
    if (!layout_has(layout, role) || !bits)
        return 0;
    uint32_t address = (uint32_t)layout->banks[role].address;
    if (device_read(&counters->thread->journal.device, address, &value, error))
        return -1;
    uint64_t cleared = bits & ~value;
    return cleared && compare(counters, address, cleared & -cleared, false, error) ? -1 : 0;
}

int counters_verify(const struct counters *counters, tally_error *error)
{
    const struct register_layout *layout = counters->thread->layout;
    uint64_t global_bits = 0, shared_bit = 0;
    VECTOR_EACH (setting, &counters->settings) {
        if (setting->use == USE_IDLE)
            continue;
        if (compare_control(counters, setting, error))
            return -1;
        if (!is_running(counters->thread, setting))
            continue;
        if (setting->extra_address &&
            compare(counters, setting->extra_address, UINT64_MAX, true, error))
            return -1;
        global_bits |= setting->global_bit;
        shared_bit = UINT64_C(1) << layout->banks[ROLE_SHARED_ENABLE].bit;
    }
    if (verify_enabled(counters, ROLE_GLOBAL, global_bits, error))
        return -1;
    return verify_enabled(counters, ROLE_SHARED_ENABLE, shared_bit, error);
}

static int run_phases(struct msr_thread *thread, const setting_list *settings, unsigned phases,
                      tally_error *error)
{
    struct write_list writes;
    settings_writes(&writes, thread->layout, settings, phases);
    for (const struct register_write *write = writes.items; write < writes.items + writes.count;
         write++)
        if (journal_write(&thread->journal, write->target.address, write->mask, write->value,
                          error))
            return -1;
    return 0;
}

int counters_stop(const struct counters *counters, tally_error *error)
{
    if (counters_verify(counters, error) == 0)
        return run_phases(counters->thread, &counters->settings, PHASE_STOP, error);
    VECTOR_EACH (setting, &counters->settings)
        if (compare_control(counters, setting, NULL) == 0)
            run_phases(counters->thread, &(setting_list){setting, 1, 1}, PHASE_STOP, NULL);
    return -1;
}

static int check_kept(const struct counters *counters, tally_error *error)
{
    VECTOR_EACH (setting, &counters->settings) {
        int status = compare_control(counters, setting, error);
        if (status > 0)
            return FAIL(error, ENOTSUP,
                        "%s of CPU %d does not keep what is written to it; a hypervisor or the "
                        "firmware may hold the counters",
                        setting->control.name, thread_cpu(counters->thread));
        if (status)
            return -1;
    }
    return 0;
}

int counters_program(const struct counters *counters, unsigned phases, tally_error *error)
{
    VECTOR_EACH (setting, &counters->settings) {
        if (check_free(counters->thread, setting, error))
            return -1;
        if (phases == PHASE_ALL && is_running(counters->thread, setting))
            return FAIL(error, EBUSY, "two slices want counter %s at once; unpin their events",
                        setting_name(setting).text);
    }
    if (run_phases(counters->thread, &counters->settings, phases, error) == 0 &&
        check_kept(counters, error) == 0)
        return 0;
    counters_stop(counters, NULL);
    return -1;
}

int counter_read(const struct counters *counters, const struct counter_setting *setting,
                 uint64_t *value, tally_error *error)
{
    if (device_read(&counters->thread->journal.device, setting->count.address, value, error))
        return -1;
    *value &= low_bits(setting->width);
    return 0;
}

int counter_write(const struct counters *counters, const struct counter_setting *setting,
                  uint64_t value, tally_error *error)
{
    struct msr_thread *thread = counters->thread;
    uint64_t largest = low_bits(setting->width);
    if (value > largest)
        return FAIL(error, ERANGE, "0x%" PRIx64 " does not fit the %u bits of %s", value,
                    setting->width, setting_name(setting).text);
    if (!setting->fixed && thread->layout->banks[ROLE_COUNT].sign_extends && !thread->wide_writes &&
        value > INT32_MAX && value < largest - INT32_MAX)
        return FAIL(error, ERANGE,
                    "this CPU sign-extends what is written to %s, so it cannot take 0x%" PRIx64
                    "; choose a value within 2^31 of zero or of the wrap",
                    setting_name(setting).text, value);
    if (compare_control(counters, setting, error))
        return -1;
    return journal_write(&thread->journal, setting->count.address, UINT64_MAX, value, error);
}
