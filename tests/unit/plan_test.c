/* The planner against brute force, on random CPUs that go through the real catalog and resolver. */
#include "plan/plan.h"
#include "support/testing.h"

enum {
    MOST_EVENTS = 8,
    MOST_BUNDLES = 4,
    FIXED = 8, /* the seat of fixed counter 0 */
    SEATS = FIXED + 2,
    CASES = 1500,
    IMPOSSIBLE = 99
};

struct rule {
    unsigned seats;
    bool pair, halves, alone, exclusive;
    unsigned registers, value; /* a mask of two extra registers, and what it needs in one */
    int set;                   /* -1 for none; sets 0 and 1 are one class, 2 and 3 another */
    unsigned umask;
};

struct puzzle {
    unsigned general, count, bundle_count;
    struct plan_options options;
    struct rule rules[MOST_EVENTS];
    unsigned bundles[MOST_BUNDLES];
    bool fits[1 << MOST_EVENTS];
};

static bool has(unsigned mask, unsigned bit)
{
    return mask >> bit & 1;
}

static bool one_in(uint64_t *seed, unsigned odds)
{
    return random_below(seed, odds) == 0;
}

static struct rule random_rule(uint64_t *seed, unsigned general, unsigned flavour)
{
    unsigned all = (1U << general) - 1;
    struct rule rule = {.set = -1,
                        .seats = one_in(seed, 2) ? all : 1 + (unsigned)random_below(seed, all)};
    if (flavour == 1) {
        rule.pair = one_in(seed, 3);
    } else if (flavour == 2) {
        rule.set = (int)random_below(seed, 6) - 2;
        rule.umask = (unsigned)random_below(seed, 3);
        rule.exclusive = one_in(seed, 5);
        rule.seats = rule.set >= 0 ? all : rule.seats;
    } else if (one_in(seed, 4)) {
        rule.seats = (one_in(seed, 4) ? 0 : all) | 1U << (FIXED + random_below(seed, 2));
    } else if (flavour == 3) {
        rule.halves = one_in(seed, 4);
        rule.alone = one_in(seed, 10);
        rule.registers = one_in(seed, 2) ? 1 + (unsigned)random_below(seed, 3) : 0;
        rule.value = 1 + (unsigned)random_below(seed, 3);
    }
    return rule;
}

static void make_puzzle(struct puzzle *puzzle, uint64_t *seed)
{
    *puzzle = (struct puzzle){.general = 2 + (unsigned)random_below(seed, 4),
                              .count = 2 + (unsigned)random_below(seed, MOST_EVENTS - 1),
                              .bundle_count = (unsigned)random_below(seed, MOST_BUNDLES + 1)};
    puzzle->options.smt = one_in(seed, 2);
    puzzle->options.watchdog = one_in(seed, 3);
    puzzle->options.busy_general = one_in(seed, 6) ? 1U << random_below(seed, puzzle->general) : 0;
    unsigned flavour = (unsigned)random_below(seed, 4);
    for (unsigned i = 0; i < puzzle->count; i++)
        puzzle->rules[i] = random_rule(seed, puzzle->general, flavour);
    for (unsigned i = 0; i < puzzle->bundle_count; i++)
        for (int member = 0; member < 3; member++)
            puzzle->bundles[i] |= 1U << random_below(seed, puzzle->count);
}

static void write_event(struct buffer *text, unsigned number, const struct rule *rule)
{
    static const char *const registers[] = {"", "0x1a6", "0x1a7", "0x1a6,0x1a7"};
    buffer_format(text, "event E%u event=%u umask=%u counters=%s", number, number + 1, rule->umask,
                  rule->seats % (1 << FIXED) ? "" : "none");
    for (unsigned seat = 0; seat < FIXED; seat++)
        if (has(rule->seats, seat))
            buffer_format(text, "%s%u", rule->seats % (1U << seat) ? "," : "", seat);
    if (rule->seats >> FIXED)
        buffer_format(text, " fixed=%d", has(rule->seats, FIXED + 1));
    if (rule->registers)
        buffer_format(text, " msr=%s filter=%u", registers[rule->registers], rule->value);
    if (rule->set >= 0)
        buffer_format(text, " set=S%d", rule->set);
    buffer_format(text, "%s%s%s%s\n", rule->pair ? " pair" : "", rule->halves ? " halves" : "",
                  rule->alone ? " alone" : "", rule->exclusive ? " exclusive=X" : "");
}

static struct machine *machine_of(const struct puzzle *puzzle, struct embedded_file files[2],
                                  struct arena *arena)
{
    struct buffer text = {.arena = arena};
    buffer_format(&text,
                  "cpu random\ncounters core general=0-%u fixed=0-1 width=48\n"
                  "field event bits=0-7\nfield umask bits=8-15\nfield filter bits=0-7 in=config1\n"
                  "set S0 class=A counter=1\nset S1 class=A counter=1\n"
                  "set S2 class=B counter=0 shared-umask\nset S3 class=B counter=0\n"
                  "event TICKS event=99 fixed=1\nalias cycles is=TICKS\n",
                  puzzle->general - 1);
    for (unsigned i = 0; i < puzzle->count; i++)
        write_event(&text, i, &puzzle->rules[i]);
    const char *start = buffer_string(&text);
    files[0] = (struct embedded_file){"random.tally", start, start + text.length};
    files[1] = (struct embedded_file){0};
    tally_error error;
    struct machine *machine =
        machine_open_with(catalog_open(files, &error), NULL, "random", &error);
    if (!machine)
        fail_msg("%s", error.message);
    return machine;
}

/* The rules, stated once more for a finished seating. `choice` has a bit for each event. */
static bool pair_is_legal(const struct puzzle *puzzle, unsigned i, unsigned j,
                          const unsigned *seats, unsigned choice)
{
    const struct rule *one = &puzzle->rules[i];
    const struct rule *other = &puzzle->rules[j];
    if (seats[i] == seats[j] || (one->pair && seats[j] == seats[i] + 1))
        return false;
    if ((one->alone && seats[j] < FIXED) || (one->exclusive && other->exclusive))
        return false;
    if (one->registers && other->registers && has(choice, i) == has(choice, j) &&
        one->value != other->value)
        return false;
    if (one->set < 0 || other->set < 0 || one->set / 2 != other->set / 2)
        return true;
    bool imposes_umask = one->set == 2 && seats[i] == 0;
    return one->set == other->set &&
           (!imposes_umask || !other->umask || other->umask == one->umask);
}

static bool is_legal(const struct puzzle *puzzle, unsigned members, const unsigned *seats,
                     unsigned choice)
{
    unsigned used = 0;
    unsigned classes = 0;
    unsigned led = 0;
    bool halved = false;
    for (unsigned i = 0; i < puzzle->count; i++) {
        const struct rule *rule = &puzzle->rules[i];
        if (!has(members, i))
            continue;
        if (!has(rule->seats, seats[i]) ||
            (rule->registers && !has(rule->registers, has(choice, i))) ||
            (rule->pair && (seats[i] % 2 || seats[i] + 1 >= puzzle->general)))
            return false;
        for (unsigned j = 0; j < puzzle->count; j++)
            if (j != i && has(members, j) && !pair_is_legal(puzzle, i, j, seats, choice))
                return false;
        used |= (rule->pair ? 3U : 1U) << seats[i];
        halved |= rule->halves && puzzle->options.smt;
        if (rule->set >= 0) {
            classes |= 1U << rule->set / 2;
            led |= (unsigned)(seats[i] == (rule->set < 2 ? 1U : 0U)) << rule->set / 2;
        }
    }
    unsigned general = (unsigned)__builtin_popcount(used % (1 << FIXED));
    general += puzzle->options.watchdog && has(used, FIXED + 1);
    unsigned room = puzzle->general - (puzzle->options.busy_general != 0);
    return classes == led && !(used & puzzle->options.busy_general) && general <= room &&
           (!halved || general <= puzzle->general / 2);
}

static bool can_seat(const struct puzzle *puzzle, unsigned members, unsigned next, unsigned *seats,
                     unsigned taken, unsigned choice)
{
    if (next == puzzle->count)
        return is_legal(puzzle, members, seats, choice);
    if (!has(members, next))
        return can_seat(puzzle, members, next + 1, seats, taken, choice);
    const struct rule *rule = &puzzle->rules[next];
    for (seats[next] = 0; seats[next] < SEATS; seats[next]++)
        for (unsigned second = 0;
             has(rule->seats & ~taken, seats[next]) && second <= !!rule->registers; second++)
            if (can_seat(puzzle, members, next + 1, seats, taken | 1U << seats[next],
                         choice | second << next))
                return true;
    return false;
}

/* The fewest slices that hold the units of a mask, by trying every first slice. */
static unsigned fewest_slices(const struct puzzle *puzzle, const unsigned *units, unsigned count)
{
    static unsigned char fewest[1 << (MOST_EVENTS + MOST_BUNDLES)];
    unsigned holdings[1 << MOST_EVENTS];
    unsigned holding_count = 0;
    for (unsigned slice = 1; slice < 1U << puzzle->count; slice++) {
        if (!puzzle->fits[slice])
            continue;
        holdings[holding_count] = 0;
        for (unsigned i = 0; i < count; i++)
            holdings[holding_count] |= (unsigned)!(units[i] & ~slice) << i;
        holding_count++;
    }
    for (unsigned left = 1; left < 1U << count; left++) {
        fewest[left] = IMPOSSIBLE;
        for (unsigned i = 0; i < holding_count; i++)
            if (holdings[i] & left && fewest[left & ~holdings[i]] + 1 < fewest[left])
                fewest[left] = (unsigned char)(fewest[left & ~holdings[i]] + 1);
    }
    return fewest[(1U << count) - 1];
}

static unsigned check_slice(const struct puzzle *puzzle, const struct slice *slice)
{
    unsigned seats[MOST_EVENTS] = {0};
    unsigned members = 0;
    unsigned choice = 0;
    VECTOR_EACH (placement, &slice->placements) {
        members |= 1U << placement->event;
        seats[placement->event] =
            placement->counter + (placement->kind == COUNTER_FIXED ? FIXED : 0);
        choice |= (unsigned)(placement->extra_register == 0x1a7) << placement->event;
    }
    assert_true(is_legal(puzzle, members, seats, choice));
    return members;
}

static void check_plan(struct puzzle *puzzle, const struct plan *plan)
{
    unsigned seats[MOST_EVENTS] = {0};
    for (unsigned members = 1; members < 1U << puzzle->count; members++)
        puzzle->fits[members] = can_seat(puzzle, members, 0, seats, 0, 0);
    unsigned placeable = 0;
    for (unsigned i = 0; i < puzzle->count; i++) {
        assert_int_equal(!plan->refusals[i], puzzle->fits[1U << i]);
        placeable |= (unsigned)puzzle->fits[1U << i] << i;
    }
    unsigned units[MOST_EVENTS + MOST_BUNDLES];
    unsigned count = 0;
    unsigned bundled = 0;
    for (unsigned i = 0; i < puzzle->bundle_count; i++)
        if (puzzle->fits[puzzle->bundles[i] & placeable])
            bundled |= units[count++] = puzzle->bundles[i] & placeable;
    for (unsigned i = 0; i < puzzle->count; i++)
        if (has(placeable & ~bundled, i))
            units[count++] = 1U << i;

    unsigned held = 0;
    VECTOR_EACH (slice, &plan->slices) {
        unsigned members = check_slice(puzzle, slice);
        for (unsigned i = 0; i < count; i++)
            held |= (unsigned)!(units[i] & ~members) << i;
    }
    assert_int_equal(held, (1U << count) - 1);
    assert_int_equal(plan->slices.count, fewest_slices(puzzle, units, count));
    assert_int_equal(plan->lower_bound, plan->turn_count);
    assert_int_equal(plan->reasons.count > 0, plan->turn_count > 1);
}

static void select_events(struct selection *selection, struct arena *arena, struct machine *machine,
                          const char *events, const char *metrics)
{
    struct selection_request request = {.events = {&events, events != NULL, 1},
                                        .metrics = {&metrics, metrics != NULL, 1}};
    tally_error error;
    if (selection_make(selection, arena, machine, &request, &error))
        fail_msg("%s", error.message);
}

TEST(agrees_with_brute_force)
{
    uint64_t seed = 1;
    size_t split_count = 0;
    for (int round = 0; round < CASES; round++) {
        struct arena arena = {0};
        struct puzzle puzzle;
        struct embedded_file files[2];
        make_puzzle(&puzzle, &seed);
        struct machine *machine = machine_of(&puzzle, files, &arena);
        struct buffer events = {.arena = &arena};
        struct buffer metrics = {.arena = &arena};
        for (unsigned i = 0; i < puzzle.count; i++)
            buffer_format(&events, "%sE%u", i ? "," : "", i);
        for (unsigned bundle = 0; bundle < puzzle.bundle_count; bundle++) {
            buffer_format(&metrics, ",m%u=1", bundle);
            for (unsigned i = 0; i < puzzle.count; i++)
                if (has(puzzle.bundles[bundle], i))
                    buffer_format(&metrics, "+E%u", i);
        }
        struct selection selection;
        struct plan plan;
        select_events(&selection, &arena, machine, buffer_string(&events),
                      metrics.length ? buffer_string(&metrics) : NULL);
        assert_int_equal(plan_make(&plan, &arena, &selection, &puzzle.options, NULL), 0);
        check_plan(&puzzle, &plan);
        split_count += plan.turn_count > 1;
        machine_close(machine);
        arena_free(&arena);
    }
    assert_in_range(split_count, CASES / 4, CASES * 9 / 10);
}

static bool holds(const struct slice *slice, size_t event)
{
    VECTOR_EACH (placement, &slice->placements)
        if (placement->event == event)
            return true;
    return false;
}

TEST(a_refused_slice_is_split_along_its_formulas)
{
    struct arena arena = {0};
    struct machine *machine = machine_open("zen4", NULL);
    struct selection selection;
    struct plan plan;
    select_events(&selection, &arena, machine, "r1a,r1b,r1c,r1d", "a=r1a/r1d,b=r1b/r1c");
    assert_int_equal(plan_make(&plan, &arena, &selection, &(struct plan_options){0}, NULL), 0);
    assert_int_equal(plan_split(&plan, &arena, &selection, 0, "starved", NULL), 0);
    assert_int_equal(plan.turn_count, 2);
    assert_true(holds(&plan.slices.items[0], 0) && holds(&plan.slices.items[0], 3));
    assert_true(holds(&plan.slices.items[1], 1) && holds(&plan.slices.items[1], 2));
    assert_string_equal(plan.reasons.items[0], "starved");

    assert_int_equal(plan_split(&plan, &arena, &selection, 0, "starved", NULL), 0);
    assert_int_equal(plan.turn_count, 3);
    assert_int_equal(plan_split(&plan, &arena, &selection, 0, "starved", NULL), 1);
    machine_close(machine);
    arena_free(&arena);
}

TEST(slots_leads_every_piece_with_a_share_of_it)
{
    struct arena arena = {0};
    struct machine *machine = machine_open("icelake", NULL);
    struct selection selection;
    struct plan plan;
    select_events(&selection, &arena, machine, "cycles,topdown-retiring,topdown-be-bound", NULL);
    assert_int_equal(plan_make(&plan, &arena, &selection, &(struct plan_options){0}, NULL), 0);
    for (size_t i = 0; i < plan.slices.count;)
        i += (size_t)plan_split(&plan, &arena, &selection, i, "refused", NULL);
    assert_int_equal(plan.slices.count, 3);
    VECTOR_EACH (slice, &plan.slices)
        if (!holds(slice, 0))
            assert_string_equal(selection.events.items[slice->placements.items->event].name,
                                "slots");
    machine_close(machine);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_brute_force),
        cmocka_unit_test(a_refused_slice_is_split_along_its_formulas),
        cmocka_unit_test(slots_leads_every_piece_with_a_share_of_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
