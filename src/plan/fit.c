/*
 * Rules between events are checked pair by pair. The few events that need a particular kind of
 * seat (pairs, and the leaders of sets) are placed by backtracking, and the rest by a bipartite
 * matching.
 */
#include "plan/fit.h"

struct seating {
    const struct group *group;
    size_t count;                    /* the members, and then the watchdog */
    uint64_t seats[GROUP_LIMIT + 1]; /* those open to each */
    uint8_t sitter[64];
    uint64_t taken;
    unsigned general_limit;
    bool over_limit; /* a placement was found, on too many general counters */
};

static unsigned lowest(uint64_t seats)
{
    return (unsigned)__builtin_ctzll(seats);
}

static enum conflict clash(const struct demand *left, const struct demand *right)
{
    if (left->exclusive && left->exclusive == right->exclusive)
        return CONFLICT_EXCLUSIVE;
    if (left->needs_slots && right->needs_slots && left->config == right->config)
        return CONFLICT_SLOTS_TWICE;
    if (!left->set || left->set_class != right->set_class)
        return CONFLICT_NONE;
    if (left->set != right->set)
        return CONFLICT_SET;
    return left->set_umask && right->set_umask && left->set_umask != right->set_umask
               ? CONFLICT_SET_UMASK
               : CONFLICT_NONE;
}

/* Events share a register only if they need the same value in it. */
static bool choose_registers(const struct group *group, size_t next, uint32_t *chosen)
{
    for (; next < group->count && !group->members[next]->extra_registers[0]; next++)
        chosen[next] = 0;
    if (next == group->count)
        return true;
    const struct demand *demand = group->members[next];
    for (size_t option = 0; option < 2 && demand->extra_registers[option]; option++) {
        chosen[next] = demand->extra_registers[option];
        bool usable = true;
        for (size_t i = 0; i < next; i++)
            usable &= chosen[i] != chosen[next] || group->members[i]->config1 == demand->config1;
        if (usable && choose_registers(group, next + 1, chosen))
            return true;
    }
    return false;
}

/* An augmenting path, which never empties a seat. It uses up the seats in `open`. */
static bool find_seat(struct seating *seating, size_t member, uint64_t *open)
{
    uint64_t empty = seating->seats[member] & *open & ~seating->taken;
    for (uint64_t options; (options = empty ? empty : seating->seats[member] & *open);) {
        unsigned seat = lowest(options);
        *open &= ~(UINT64_C(1) << seat);
        if (empty || find_seat(seating, seating->sitter[seat], open)) {
            seating->sitter[seat] = (uint8_t)member;
            seating->taken |= UINT64_C(1) << seat;
            return true;
        }
    }
    return false;
}

/* Fixed counters are filled first, so that the fewest general ones are used. */
static bool match(struct seating *seating, uint64_t merged)
{
    bool seated[GROUP_LIMIT + 1] = {false};
    size_t members = seating->group->count;
    seating->taken = 0;
    for (size_t turn = 0; turn < seating->count; turn++) {
        size_t i = (turn + members) % seating->count; /* the watchdog was there first */
        uint64_t open = ~GENERAL_SEATS;
        seated[i] = (i < members && seating->group->members[i]->needs_slots) ||
                    (seating->seats[i] & open && find_seat(seating, i, &open));
    }
    for (size_t i = 0; i < seating->count; i++) {
        uint64_t open = ~merged;
        if (!seated[i] && !find_seat(seating, i, &open))
            return false;
    }
    bool within = seat_count((seating->taken | merged) & GENERAL_SEATS) <= seating->general_limit;
    seating->over_limit |= !within;
    return within;
}

/* `merged` has the odd counters that pairs have taken. */
static bool place_pairs(struct seating *seating, size_t next, uint64_t usable, uint64_t merged)
{
    while (next < seating->group->count && !seating->group->members[next]->pair)
        next++;
    if (next == seating->group->count)
        return match(seating, merged);
    const uint64_t even = UINT64_C(0x5555555555555555) & GENERAL_SEATS;
    uint64_t seats = seating->seats[next];
    for (uint64_t options = seats & even & (usable & ~merged) >> 1; options;
         options &= options - 1) {
        seating->seats[next] = UINT64_C(1) << lowest(options);
        if (place_pairs(seating, next + 1, usable, merged | seating->seats[next] << 1))
            return true;
    }
    seating->seats[next] = seats;
    return false;
}

static bool opens_set(const struct group *group, size_t member)
{
    for (size_t i = 0; i < member; i++)
        if (group->members[i]->set == group->members[member]->set)
            return false;
    return true;
}

static bool place_set_leaders(struct seating *seating, size_t next, uint64_t usable)
{
    const struct group *group = seating->group;
    while (next < group->count && !(group->members[next]->set && opens_set(group, next)))
        next++;
    if (next == group->count)
        return place_pairs(seating, 0, usable, 0);
    unsigned set = group->members[next]->set;
    uint64_t umask = 0;
    for (size_t i = next; i < group->count; i++)
        umask |= group->members[i]->set == set ? group->members[i]->set_umask : 0;
    for (size_t i = next; i < group->count; i++) {
        const struct demand *leader = group->members[i];
        if (leader->set != set || leader->set_umask != umask)
            continue;
        uint64_t seats = seating->seats[i];
        seating->seats[i] &= UINT64_C(1) << leader->set_counter;
        if (place_set_leaders(seating, next + 1, usable))
            return true;
        seating->seats[i] = seats;
    }
    return false;
}

static void write_placements(const struct seating *seating, const uint32_t *registers,
                             struct placement *placements)
{
    for (size_t i = 0; i < seating->group->count; i++)
        placements[i] = (struct placement){.event = seating->group->members[i]->event,
                                           .part = seating->group->members[i]->part,
                                           .kind = COUNTER_SLOTS_METRIC,
                                           .extra_register = registers[i]};
    for (uint64_t taken = seating->taken; taken; taken &= taken - 1) {
        unsigned seat = lowest(taken);
        if (seating->sitter[seat] == seating->group->count)
            continue;
        struct placement *placement = &placements[seating->sitter[seat]];
        placement->kind = seat < FIRST_FIXED ? COUNTER_GENERAL : COUNTER_FIXED;
        placement->counter = seat < FIRST_FIXED ? seat : seat - FIRST_FIXED;
    }
}

enum conflict fit(const struct board *board, const struct group *group,
                  struct placement *placements)
{
    struct seating seating;
    seating.group = group;
    seating.count = group->count + (board->watchdog_seats != 0);
    seating.seats[group->count] = board->watchdog_seats;
    seating.general_limit = FIRST_FIXED;
    seating.over_limit = false;
    size_t loners = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct demand *demand = group->members[i];
        for (size_t j = 0; (demand->exclusive || demand->set || demand->needs_slots) && j < i; j++)
            if (clash(demand, group->members[j]))
                return clash(demand, group->members[j]);
        loners += demand->alone;
        if (demand->halves)
            seating.general_limit = board->halved_limit;
    }
    uint32_t registers[GROUP_LIMIT];
    if (!choose_registers(group, 0, registers))
        return CONFLICT_EXTRA_REGISTER;
    for (size_t i = 0; i < group->count; i++) {
        bool crowded_out = loners > group->members[i]->alone;
        seating.seats[i] = group->members[i]->seats & (crowded_out ? ~GENERAL_SEATS : UINT64_MAX);
    }
    if (!place_set_leaders(&seating, 0, board->seats))
        return seating.over_limit ? CONFLICT_HALVED : loners ? CONFLICT_ALONE : CONFLICT_COUNTERS;
    if (placements)
        write_placements(&seating, registers, placements);
    return CONFLICT_NONE;
}
