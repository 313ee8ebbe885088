#include "plan/demand.h"

static uint64_t seats_of(uint64_t general, uint64_t fixed)
{
    return (general & GENERAL_SEATS) | fixed << FIRST_FIXED;
}

/* The watchdog counts cycles, on the fixed counter for them if there is one. */
static uint64_t fixed_counter_of_cycles(struct catalog_cpu *cpu)
{
    struct record record;
    struct text name = text_of("cycles");
    for (int hops = 0; hops < 4 && !catalog_find(cpu, "event", name, &record); hops++)
        if (!catalog_find(cpu, "alias", name, &record) || !record_attribute(&record, "is", &name))
            return 0;
    uint64_t counter = UINT64_MAX;
    record_number(&record, "fixed", &counter, NULL);
    return counter < 64 ? UINT64_C(1) << counter : 0;
}

void problem_set_board(struct problem *problem, const struct plan_options *options)
{
    const struct counter_set *counters = &problem->core->counters;
    uint64_t general = counters->general | (options->smt_off ? counters->general_smt_off : 0);
    uint64_t all = seats_of(general, counters->fixed);
    struct board *board = &problem->board;
    board->seats = all & ~seats_of(options->busy_general, options->busy_fixed);
    board->halved_limit = options->smt ? seat_count(general) / 2 : FIRST_FIXED;
    if (options->watchdog)
        board->watchdog_seats =
            board->seats & seats_of(general, fixed_counter_of_cycles(problem->core->cpu));
    problem->has_busy_counters = board->seats != all;
}

static int number_name(struct problem *problem, struct text name, unsigned *number,
                       tally_error *error)
{
    if (!name.length)
        return 0;
    problem->names.ignore_case = true;
    struct map_entry *entry = map_add(&problem->names, problem->arena, name.start, name.length);
    if (!entry)
        return FAIL_NO_MEMORY(error);
    if (entry->index == NO_INDEX)
        entry->index = problem->names.count;
    *number = (unsigned)entry->index;
    return 0;
}

static int read_set(struct problem *problem, const struct event_part *part, struct demand *demand,
                    tally_error *error)
{
    struct text name = part->constraints.set;
    struct record set;
    struct text value;
    uint64_t counter = UINT64_MAX;
    if (!catalog_find(problem->core->cpu, "set", name, &set))
        return FAIL(error, EINVAL, "the catalog has no record 'set %.*s'", TEXT_ARGUMENT(name));
    if (record_number(&set, "counter", &counter, error))
        return -1;
    if (counter >= FIRST_FIXED || !record_attribute(&set, "class", &value))
        return RECORD_FAIL(&set, error, "a set needs class=NAME and counter=N");
    demand->set_counter = (unsigned)counter;
    if (number_name(problem, name, &demand->set, error) ||
        number_name(problem, value, &demand->set_class, error))
        return -1;
    if (record_attribute(&set, "shared-umask", &value))
        demand->set_umask = event_umask(part);
    return 0;
}

int problem_demand(struct problem *problem, size_t event, size_t part_index, struct demand *demand,
                   tally_error *error)
{
    const struct event_part *part =
        &problem->selection->events.items[event].parts.items[part_index];
    const struct constraints *rules = &part->constraints;
    *demand = (struct demand){
        .event = event,
        .part = part_index,
        .seats =
            rules->needs_slots ? 0 : problem->board.seats & seats_of(rules->general, rules->fixed),
        .pair = rules->needs_pair,
        .halves = rules->halves_counters,
        .alone = rules->alone,
        .is_slots = rules->is_slots,
        .needs_slots = rules->needs_slots,
        .extra_registers = {rules->extra_registers[0], rules->extra_registers[1]},
        .config = part->config,
        .config1 = part->config1};
    if (number_name(problem, rules->exclusive, &demand->exclusive, error))
        return -1;
    return rules->set.length ? read_set(problem, part, demand, error) : 0;
}
