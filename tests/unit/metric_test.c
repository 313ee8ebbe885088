#include "plan/selection.h"
#include "support/testing.h"

struct bench {
    struct arena arena;
    struct machine *machine;
    struct metric_context context;
    struct metric_set set;
    struct metric_input inputs[64];
    tally_error error;
};

static struct bench bench;

static const char CATALOG[] =
    "cpu toy\ncounters core general=0-3 width=48\nfield event bits=0-7\nfield cmask bits=24-31\n"
    "event a event=1\nevent b event=2\nevent zero event=3\nevent lost event=4\nevent 4k event=5\n"
    "metric share formula=\"a / b\" scale=100\n"
    "metric twice formula=\"2 * share\"\n"
    "term minor formula=lost formula=0 assumes=\"nothing was lost\"\n"
    "metric corrected formula=\"a - $minor\"\n"
    "term best formula=absent formula=b\n"
    "metric portable formula=$best\n"
    "metric foreign formula=$undefined\n"
    "group mixed metrics=foreign,portable,mixed with=share\n"
    "group hollow metrics=foreign with=share\n"
    "metric joiner formula=a groups=claimed\n"
    "metric ping formula=pong\nmetric pong formula=ping\n"
    "metric broken formula=\"a +\"\n"
    "metric unquoted formula=a / b\n";

static int open_bench(void **state __attribute__((unused)))
{
    static const struct embedded_file files[] = {
        {"toy.tally", CATALOG, &CATALOG[sizeof CATALOG - 1]}, {0}};
    bench =
        (struct bench){.machine = machine_open_with(catalog_open(files, NULL), NULL, "toy", NULL)};
    return bench.machine
               ? metric_context_of(&bench.context, &bench.arena, bench.machine, NULL, NULL)
               : -1;
}

static int close_bench(void **state __attribute__((unused)))
{
    machine_close(bench.machine);
    arena_free(&bench.arena);
    return 0;
}

/* Counts are 6 for a, 0 for zero, unavailable for lost, and 4 for the rest. */
static int choose(const char *names)
{
    bench.set = (struct metric_set){0};
    if (metric_set_add(&bench.set, &bench.arena, &bench.context, text_of(names), &bench.error))
        return -1;
    for (size_t i = 0; i < bench.set.inputs.count; i++) {
        struct text name = text_of(bench.set.inputs.items[i]);
        uint64_t count = text_is(name, "a") ? 6 : text_is(name, "zero") ? 0 : 4;
        bench.inputs[i] = (struct metric_input){
            .value = text_is(name, "lost") ? value_unavailable(TALLY_CAUSE_DENIED, "no permission")
                                           : value_integer(count, TALLY_COUNTED)};
    }
    return 0;
}

static struct metric_outcome last_outcome(void)
{
    return metric_evaluate(VECTOR_LAST(&bench.set.metrics), bench.inputs);
}

static struct value value_of(const char *names)
{
    if (choose(names))
        fail_msg("%s: %s", names, bench.error.message);
    return last_outcome().value;
}

TEST(the_language_is_perfs)
{
    static const struct {
        const char *formula;
        double value;
    } cases[] = {{"x=a+b*2", 14},
                 {"x=(a + b) * 2", 20},
                 {"x=a-b-1", 1},
                 {"x=a/b/2", 0.75},
                 {"x=-a - -b", -2},
                 {"x=a % b", 2},
                 {"x=a * 1e-1 + .4 + 0x10", 17},
                 {"x=min(a, b) + MAX(a, b)", 10},
                 {"x=d_ratio(a, b)", 1.5},
                 {"x=1 if a < b else 2 if b < a else 3", 2},
                 {"x=a > b & b > a | 1 ^ 0", 1},
                 {"x=1 | 0 ^ 1", 1},
                 {"x=a if has_event(a) else b", 6},
                 {"x=a if has_event(absent) else b", 4},
                 {"x=lost if zero > 1 else a", 6},
                 {"x=4k * 2", 8},
                 {"share", 150},
                 {"share,min(a, b)/b", 1},
                 {"twice", 3},
                 {"x=a*2,y=X+1", 13},
                 {"a=a*2", 12}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct value value = value_of(cases[i].formula);
        assert_int_equal(value.status, TALLY_COUNTED);
        assert_near(value.number, cases[i].value, 1e-12);
    }
}

TEST(names_may_be_typed_as_on_the_command_line)
{
    static const char *const cases[][2] = {{"x=page-faults/a", "page-faults"},
                                           {"x=page\\-faults-1", "page-faults"},
                                           {"x=page-faults-a", "page-faults"},
                                           {"x=a:cmask=2/b", "a:cmask=2"},
                                           {"x=cpu@a\\,cmask\\=2@k", "cpu/a,cmask=2/k"},
                                           {"x=cpu/event=1,cmask=2/u / b", "cpu/event=1,cmask=2/u"},
                                           {"x=msr/tsc//b", "msr/tsc/"},
                                           {"x='odd name' / b", "odd name"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        value_of(cases[i][0]);
        assert_string_equal(bench.set.inputs.items[0], cases[i][1]);
    }
}

TEST(no_value_is_made_up)
{
    static const char *const cases[][2] = {{"x=a/zero", "zero"},
                                           {"x=d_ratio(a, zero)", "zero"},
                                           {"x=a % zero", "zero"},
                                           {"x=max(a/zero, 1)", "zero"},
                                           {"x=1/0", "zero"},
                                           {"x=0*lost", "no permission"},
                                           {"x=a/zero + lost", "no permission"},
                                           {"x=a*1e308*1e308", "too large"},
                                           {"x=a + NaN", "no value"},
                                           {"x=a / #num_packages", "#num_packages"},
                                           {"x=absent if has_event(absent) else 0", "absent"},
                                           {"foreign", "no events"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct value value = value_of(cases[i][0]);
        assert_int_equal(value.status, TALLY_UNAVAILABLE);
        assert_contains(value.reason, cases[i][1]);
    }
}

TEST(a_known_condition_leaves_one_branch)
{
    struct metric_constant smt = {"smt_on", 0};
    bench.context.constants = (constant_list){&smt, 1, 1};
    assert_near(value_of("x=lost / 2 if #SMT_on else a").number, 6, 0);
    assert_int_equal(bench.set.inputs.count, 1);
    assert_null(last_outcome().formula->assumes);
    bench.context.constants = (constant_list){0};
    assert_near(value_of("x=lost / 2 if #SMT_on else a").number, 6, 0);
    assert_string_equal(last_outcome().formula->assumes, "SMT was off");
}

TEST(a_fallback_is_named)
{
    assert_near(value_of("corrected").number, 6, 0);
    assert_string_equal(bench.set.metrics.items->formulas.items->text, "a - lost");
    assert_string_equal(last_outcome().formula->text, "a");
    assert_string_equal(last_outcome().formula->assumes, "nothing was lost");
    assert_near(value_of("portable").number, 4, 0);
    assert_int_equal(bench.set.metrics.items->formulas.count, 1);
}

TEST(a_group_leaves_out_what_the_cpu_lacks)
{
    value_of("mixed,share,MIXED");
    assert_int_equal(bench.set.metrics.count, 2);
    assert_string_equal(bench.set.metrics.items->name, "portable");
    assert_int_equal(value_of("hollow").status, TALLY_UNAVAILABLE);
    assert_int_equal(bench.set.metrics.count, 1);
    assert_near(value_of("claimed").number, 6, 0);
}

TEST(the_weakest_status_and_the_bounds_carry_over)
{
    value_of("x=a/b");
    struct value estimate = {.status = TALLY_ESTIMATED,
                             .number = 4,
                             .coverage = 0.5,
                             .has_bounds = true,
                             .low = 3,
                             .high = 6};
    bench.inputs[1].value = estimate;
    struct value value = last_outcome().value;
    assert_true(value.status == TALLY_ESTIMATED && value.has_bounds);
    assert_near(value.coverage, 0.5, 0);
    assert_near(value.low, 1, 0);
    assert_near(value.high, 2, 0);
    bench.inputs[1].value.low = 0;
    assert_false(last_outcome().value.has_bounds);
    bench.inputs[0].value.status = TALLY_SIMULATED;
    assert_int_equal(last_outcome().value.status, TALLY_SIMULATED);
}

TEST(privilege_scopes_differ_only_on_request)
{
    value_of("x=a/b");
    bench.inputs[0].privilege = PRIVILEGE_USER;
    assert_contains(last_outcome().value.reason, "privilege");
    bench.inputs[1].privilege = PRIVILEGE_USER;
    assert_int_equal(last_outcome().value.status, TALLY_COUNTED);

    value_of("x=a:k/b");
    bench.inputs[0].privilege = PRIVILEGE_KERNEL;
    assert_int_equal(last_outcome().value.status, TALLY_COUNTED);
    bench.inputs[1].privilege = PRIVILEGE_USER;
    assert_int_equal(last_outcome().value.status, TALLY_UNAVAILABLE);

    value_of("clock_rate");
    bench.inputs[0].privilege = PRIVILEGE_USER;
    bench.inputs[1].privilege = PRIVILEGE_IGNORED;
    assert_int_equal(last_outcome().value.status, TALLY_UNAVAILABLE);
}

TEST(mistakes_are_explained)
{
    static const char *const cases[][2] = {
        {"x=a+", "at the end"},          {"x=(a", "')'"},
        {"x=a b", "an operator at 'b'"}, {"x=a if b", "'else'"},
        {"x=min(a)", "second argument"}, {"x=sqrt(a)", "min, max"},
        {"zero", "give it to -e"},       {"unquoted", "double quotes"},
        {"x=a,x=b", "two metrics"},      {"shar", "did you mean share"},
        {",", "name a metric"},          {"ping", "in terms of itself"},
        {"broken", "toy.tally:22"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(choose(cases[i][0]), -1);
        assert_contains(bench.error.message, cases[i][1]);
    }
}

TEST(huge_formulas_are_refused)
{
    struct buffer nested = {.arena = &bench.arena};
    struct buffer chained = {.arena = &bench.arena};
    struct buffer doubling = {.arena = &bench.arena};
    buffer_add(&nested, "x=");
    buffer_repeat(&nested, '(', 100000);
    buffer_add(&chained, "x=a");
    buffer_add(&doubling, "m0=a");
    for (int i = 1; i < 2000; i++) {
        buffer_add(&chained, "+a");
        buffer_format(&doubling, ",m%d=m%d+m%d", i, i - 1, i - 1);
    }
    struct buffer *formulas[] = {&nested, &chained, &doubling};
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        assert_int_equal(choose(buffer_string(formulas[i])), -1);
        assert_int_equal(bench.error.code, E2BIG);
    }
}

static void write_random_formula(struct buffer *text, uint64_t *seed, int depth)
{
    static const char *const leaves[] = {"a", "b", "zero", "3", "0.125", "1e9", "2e-7"};
    static const char *const forms[] = {
        "_ + _", "_ - _", "_ * _",     "_ / _",   "_ < _",
        "(_)",   "-_",    "min(_, _)", "(_ | _)", "(_ if _ else _)"};
    if (!depth) {
        buffer_add(text, leaves[random_below(seed, COUNT_OF(leaves))]);
        return;
    }
    for (const char *at = forms[random_below(seed, COUNT_OF(forms))]; *at; at++)
        if (*at == '_')
            write_random_formula(text, seed, (int)random_below(seed, (uint64_t)depth));
        else
            buffer_repeat(text, *at, 1);
}

TEST(the_formula_shown_gives_the_value_shown)
{
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        struct buffer text = {.arena = &bench.arena};
        buffer_add(&text, "x=");
        write_random_formula(&text, &seed, 6);
        struct value value = value_of(buffer_string(&text));
        if (!value_known(&value))
            continue;
        struct value again =
            value_of(arena_format(&bench.arena, "x=%s", last_outcome().formula->text));
        assert_near(again.number, value.number,
                    1e-5 * (1 + (value.number < 0 ? -value.number : value.number)));
    }
}

/* A metric with an event's name would take that event's place in users' formulas. */
static void check_built_in_metrics(const char *cpu_name)
{
    struct arena arena = {0};
    struct machine *machine = machine_open(cpu_name, NULL);
    struct metric_context context;
    struct metric_set set = {0};
    record_list records = {0};
    tally_error error;
    assert_int_equal(metric_context_of(&context, &arena, machine, NULL, NULL), 0);
    assert_int_equal(catalog_list(context.sources.items->cpu, "metric", &arena, &records, NULL), 0);
    VECTOR_EACH (record, &records)
        if (catalog_find(context.sources.items->cpu, "event", record->name, &(struct record){0}))
            fail_msg("%s: %.*s is an event too", cpu_name, TEXT_ARGUMENT(record->name));
    assert_int_equal(catalog_list(context.sources.items->cpu, "group", &arena, &records, NULL), 0);
    VECTOR_EACH (record, &records)
        if (metric_set_add(&set, &arena, &context, record->name, &error))
            fail_msg("%s: %s", cpu_name, error.message);
    VECTOR_EACH (input, &set.inputs)
        if (!context.find_event(context.owner, text_of(*input)).known)
            fail_msg("%s has no event %s", cpu_name, *input);
    machine_close(machine);
    arena_free(&arena);
}

TEST(every_built_in_metric_loads_on_every_cpu)
{
    record_list cpus = {0};
    struct catalog *catalog = catalog_open(NULL, NULL);
    assert_int_equal(catalog_cpus(catalog, &bench.arena, &cpus, NULL), 0);
    assert_true(cpus.count > 50);
    VECTOR_EACH (cpu, &cpus)
        check_built_in_metrics(arena_copy(&bench.arena, cpu->name.start, cpu->name.length));
    catalog_close(catalog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_language_is_perfs),
        cmocka_unit_test(names_may_be_typed_as_on_the_command_line),
        cmocka_unit_test(no_value_is_made_up),
        cmocka_unit_test(a_known_condition_leaves_one_branch),
        cmocka_unit_test(a_fallback_is_named),
        cmocka_unit_test(a_group_leaves_out_what_the_cpu_lacks),
        cmocka_unit_test(the_weakest_status_and_the_bounds_carry_over),
        cmocka_unit_test(privilege_scopes_differ_only_on_request),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(huge_formulas_are_refused),
        cmocka_unit_test(the_formula_shown_gives_the_value_shown),
        cmocka_unit_test(every_built_in_metric_loads_on_every_cpu)};
    return cmocka_run_group_tests(tests, open_bench, close_bench);
}
