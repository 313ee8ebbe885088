#include "direct/listing.h"

#include "direct/slice_writes.h"
#include "support/table.h"

#include <inttypes.h>

static const char *phase_name(enum write_phase phase)
{
    return phase == PHASE_STOP ? "stop" : phase == PHASE_CLEAR ? "clear" : "start";
}

static json_t *hexadecimal(uint64_t number)
{
    return json_sprintf("0x%" PRIx64, number);
}

static json_t *slice_json(const struct slice_writes *listed)
{
    json_t *events = json_array(), *writes = json_array();
    VECTOR_EACH (setting, &listed->settings)
        if (setting->use == USE_EVENT)
            json_array_append_new(
                events,
                json_pack("{so ss ss si si}", "event", json_text(setting->event_name), "counter",
                          setting_name(setting).text, "register", setting->count.name, "width",
                          (int)setting->width, "shift", (int)setting->shift));
    VECTOR_EACH (step, &listed->start)
        json_array_append_new(
            writes,
            json_pack("{ss so so ss so}", "register", step->target.name, "address",
                      step->target.address ? hexadecimal(step->target.address) : json_null(),
                      "value", hexadecimal(step->value), "step", phase_name(step->phase), "event",
                      json_text(step->event_name)));
    return json_pack("{so so so}", "pmu", json_text(listed->slice->pmu_name), "events", events,
                     "writes", writes);
}

static void write_json(struct output *output, struct machine *machine,
                       const slice_writes_list *slices, const string_list *left_out)
{
    json_t *array = json_array();
    VECTOR_EACH (listed, slices)
        json_array_append_new(array, slice_json(listed));
    output_json(output,
                json_pack("{so so so}", "cpu", json_text(machine_name(machine)), "slices", array,
                          "left_out", json_strings(left_out)),
                false);
}

static void add_step(struct table *table, size_t slice, const char *pmu_name,
                     const struct register_write *step)
{
    table_integer(table, STYLE_DIM, slice);
    table_text(table, STYLE_DIM, pmu_name);
    table_cell(table, STYLE_DIM, "%s", phase_name(step->phase));
    table_cell(table, STYLE_PLAIN, "%s", step->target.name);
    if (step->target.address)
        table_cell(table, STYLE_PLAIN, "0x%" PRIx32, step->target.address);
    else
        table_text(table, STYLE_PLAIN, NULL);
    table_cell(table, STYLE_BOLD, "0x%" PRIx64, step->value);
    table_text(table, STYLE_PLAIN, step->event_name);
}

static void write_table(struct output *output, const slice_writes_list *slices)
{
    struct table table = {.arena = output->pending.arena};
    table_column(&table, "slice", ALIGN_RIGHT);
    table_column(&table, "pmu", ALIGN_LEFT);
    table_column(&table, "step", ALIGN_LEFT);
    table_column(&table, "register", ALIGN_LEFT);
    table_column(&table, "address", ALIGN_RIGHT);
    table_column(&table, "value", ALIGN_RIGHT);
    table_column(&table, "event", ALIGN_LEFT);
    bool hybrid = false;
    for (size_t i = 1; i < slices->count; i++)
        hybrid |= slices->items[i].slice->core != slices->items[0].slice->core;
    for (size_t i = 0; i < slices->count; i++)
        VECTOR_EACH (step, &slices->items[i].start)
            add_step(&table, i + 1, hybrid ? slices->items[i].slice->pmu_name : NULL, step);
    table_write(&table, output);
}

int listing_write_registers(struct output *output, struct machine *machine,
                            const struct selection *selection, const struct plan *plan,
                            tally_error *error)
{
    slice_writes_list slices = {0};
    string_list left_out = {0};
    if (slice_writes_make(&slices, &left_out, output->pending.arena, machine, selection, plan,
                          error))
        return -1;
    if (output->format == FORMAT_JSON) {
        write_json(output, machine, &slices, &left_out);
        return 0;
    }
    write_table(output, &slices);
    VECTOR_EACH (name, &left_out)
        output_paragraph(output, STYLE_DIM, "%s has no counter register.", *name);
    return 0;
}
