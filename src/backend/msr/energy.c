#include "backend/msr/energy.h"

#include <inttypes.h>

#define PMU_FOLDER "/sys/bus/event_source/devices/%.*s/"

enum {
    UNIT_SHIFT = 8,
    UNIT_MASK = 0x1f,
    /* 2^-10 J. A smaller field, as on some Atoms, is not a negative power of two. */
    COARSEST_UNIT = 10,
    UNUSED_PMU_TYPE = INT32_MAX
};

/* Gives 1 if the CPU has the meter. One that reads 0 is an emulated one. */
static int probe_meter(struct energy_meter *meter, const struct record *record,
                       const struct msr_device *device, tally_error *error)
{
    struct text sharing = {0};
    uint64_t units_address = 0, units = 0, energy = 0;
    *meter = (struct energy_meter){.name = record->name, .pmu = text_of("power")};
    record_attribute(record, "pmu", &meter->pmu);
    record_attribute(record, "shared", &sharing);
    meter->sharing = text_is(sharing, "core") ? SHARED_BY_CORE : SHARED_BY_SOCKET;
    if (record_number(record, "event", &meter->event, error) ||
        record_number(record, "address", &meter->address, error) ||
        record_number(record, "units", &units_address, error))
        return -1;
    if (device_read(device, (uint32_t)units_address, &units, NULL) ||
        device_read(device, (uint32_t)meter->address, &energy, NULL))
        return 0;
    unsigned unit = (unsigned)(units >> UNIT_SHIFT & UNIT_MASK);
    meter->shift = ENERGY_WIDTH - unit;
    return unit >= COARSEST_UNIT && energy & low_bits(ENERGY_WIDTH);
}

static void describe_readers(struct buffer *lines, const struct thread_set *set,
                             enum sharing sharing)
{
    struct msr_thread *const *threads = set->threads.items;
    for (size_t i = 0; i < set->threads.count; i++) {
        size_t first = 0;
        while (!places_share(threads[first]->place, threads[i]->place, sharing))
            first++;
        if (first == i)
            buffer_format(lines, i ? ",%d" : "%d", thread_cpu(threads[i]));
    }
}

static void describe_meter(struct buffer *lines, const struct thread_set *set,
                           const struct energy_meter *meter, bool with_pmu)
{
    if (with_pmu) {
        buffer_format(lines, PMU_FOLDER "type:%d\n", TEXT_ARGUMENT(meter->pmu), UNUSED_PMU_TYPE);
        buffer_format(lines, PMU_FOLDER "format/event:config:0-7\n", TEXT_ARGUMENT(meter->pmu));
        buffer_format(lines, PMU_FOLDER "cpumask:", TEXT_ARGUMENT(meter->pmu));
        describe_readers(lines, set, meter->sharing);
        buffer_add(lines, "\n");
    }
    buffer_format(lines, PMU_FOLDER "events/%.*s:event=0x%" PRIx64 "\n", TEXT_ARGUMENT(meter->pmu),
                  TEXT_ARGUMENT(meter->name), meter->event);
    buffer_format(lines, PMU_FOLDER "events/%.*s.scale:2.3283064365386962890625e-10\n",
                  TEXT_ARGUMENT(meter->pmu), TEXT_ARGUMENT(meter->name));
    buffer_format(lines, PMU_FOLDER "events/%.*s.unit:Joules\n", TEXT_ARGUMENT(meter->pmu),
                  TEXT_ARGUMENT(meter->name));
}

static int declare_meters(const meter_list *meters, struct thread_set *set, tally_error *error)
{
    struct host *host = set->machine->host;
    struct buffer lines = {.arena = &set->machine->arena};
    VECTOR_EACH (meter, meters) {
        const struct pmu *pmu = host_pmu(host, meter->pmu);
        const struct energy_meter *first = meters->items;
        while (!text_same_name(first->pmu, meter->pmu))
            first++;
        if (!pmu || !host_pmu_file(host, pmu, "events", meter->name))
            describe_meter(&lines, set, meter, !pmu && first == meter);
    }
    if (!buffer_string(&lines))
        return FAIL_NO_MEMORY(error);
    return lines.length ? host_declare(host, (struct text){lines.bytes, lines.length}, error) : 0;
}

int energy_find(meter_list *meters, struct thread_set *set, tally_error *error)
{
    record_list records = {0};
    if (!set->threads.count)
        return 0;
    const struct msr_thread *thread = set->threads.items[0];
    if (catalog_list(thread->layout->core->cpu, "energy", &set->arena, &records, error))
        return -1;
    VECTOR_EACH (record, &records) {
        struct energy_meter meter;
        int found = probe_meter(&meter, record, &thread->journal.device, error);
        if (found < 0)
            return -1;
        if (found && !VECTOR_PUSH(&set->arena, meters, meter))
            return FAIL_NO_MEMORY(error);
    }
    return declare_meters(meters, set, error);
}

const struct energy_meter *energy_meter_of(const meter_list *meters, const struct event_part *part)
{
    VECTOR_EACH (meter, meters)
        if (part->pmu_name && text_equals(meter->pmu, part->pmu_name) &&
            meter->event == part->config)
            return meter;
    return NULL;
}
