#include "plan/selection.h"
#include "result/result.h"
#include "support/naming.h"
#include "support/testing.h"

#include <dlfcn.h>
#include <stdalign.h>

static bool memory_is_out;

/* An arena takes its blocks from here. The loader may call it before a sanitizer is ready. */
__attribute__((no_sanitize("address", "undefined"))) void *malloc(size_t size)
{
    static void *(*real)(size_t);
    if (!real)
        *(void **)&real = dlsym(RTLD_NEXT, "malloc");
    return memory_is_out ? NULL : real(size);
}

static struct metric_set metrics_of(const char *cpu, const char *names)
{
    naming_use_cpu(cpu);
    struct metric_context context;
    struct metric_set set = {0};
    assert_int_equal(
        metric_context_of(&context, &naming.arena, naming.machine, &(constant_list){0}, NULL), 0);
    assert_int_equal(metric_set_add(&set, &naming.arena, &context, text_of(names), NULL), 0);
    return set;
}

static void fill(struct result *result, struct result_row *row)
{
    for (size_t i = 0; row && i < result->events.count; i++)
        row->counts[i] = value_integer(100 + i, TALLY_COUNTED);
}

static void use_everything(struct result *result, const struct metric_set *metrics)
{
    result_row(result, (struct result_key){0});
    for (size_t i = 0; i + 1 < metrics->inputs.count; i++)
        result_add_event(result,
                         (struct result_event){.name = metrics->inputs.items[i], .slice = 1});
    result_add_event(result, (struct result_event){.name = "copy", .is_copy = true, .slice = 2});
    result_set_metrics(result, metrics, NULL);
    for (int run = 1; run <= 2; run++) {
        struct result_key key = key_of(BY_RUN, run);
        fill(result, result_row(result, key));
        fill(result,
             result_row(result, key_with(key, BY_REGION, result_label(result, text_of("solve")))));
        fill(result, result_row(result, key_of(BY_RANK, run)));
    }
    result_average_runs(result);
    if (!result->failed)
        result_add_interval(result, result->total);
    result_conclude(result);
}

TEST(any_allocation_may_fail)
{
    struct metric_set metrics = metrics_of("skylake", "topdown-l1");
    static alignas(max_align_t) char space[1 << 17];
    size_t room = 0;
    for (bool failed = true; failed; room += alignof(max_align_t)) {
        assert_true(room < sizeof space);
        struct arena arena = {.next = space, .room = room};
        struct result result = {.arena = &arena};
        memory_is_out = true;
        use_everything(&result, &metrics);
        memory_is_out = false;
        failed = result.failed;
        assert_true(failed || (result.findings.trees.count && result.findings.balances.count));
        arena_free(&arena);
    }
    assert_true(room > 4096);

    struct result result = {.arena = &naming.arena};
    memory_is_out = true;
    result_note(&result, "lost");
    memory_is_out = false;
    assert_true(result.failed && !result.notes.count);
    assert_null(result_row(&result, key_of(BY_CPU, 0)));
}

TEST(a_callers_row_is_computed_from_one_slice_without_memory)
{
    struct metric_set metrics = metrics_of("skylake", "ipc");
    struct result result = {.arena = &naming.arena};
    result_add_event(&result, (struct result_event){.name = "cycles"});
    result_add_event(&result, (struct result_event){.name = "instructions", .slice = 2});
    for (size_t slice = 1; slice <= 2; slice++)
        result_add_event(&result,
                         (struct result_event){.name = "cycles", .is_copy = true, .slice = slice});
    result_set_metrics(&result, &metrics, NULL);

    struct value counts[] = {value_integer(200, TALLY_COUNTED), value_integer(600, TALLY_ESTIMATED),
                             value_integer(100, TALLY_ESTIMATED),
                             value_integer(300, TALLY_ESTIMATED)};
    struct metric_outcome ipc;
    struct metric_input inputs[2];
    memory_is_out = true;
    result_compute_metrics(&result, &(struct result_row){.counts = counts, .metrics = &ipc},
                           inputs);
    memory_is_out = false;
    assert_near(ipc.value.number, 2, 0);
}

TEST(merging_intervals_loses_no_count_as_their_parts_grow)
{
    struct arena arena = {0};
    struct result result = {.arena = &arena};
    result_add_event(&result, (struct result_event){.name = "cycles"});
    struct result_row *interval = result_loose_row(&result, key_of(BY_TIME, 0));
    interval->counts[0] = value_integer(0, TALLY_COUNTED);
    uint64_t added = 0;
    for (int i = 0; i < 3001; i++) {
        if (i % 37 == 0) {
            VECTOR_PUSH(&arena, &interval->parts,
                        result_loose_row(&result, key_of(BY_CPU, i / 37)));
            (*VECTOR_LAST(&interval->parts))->counts[0] = value_integer(1, TALLY_COUNTED);
        }
        result_add_interval(&result, interval);
        added += interval->parts.count;
    }
    uint64_t kept = 0;
    row_list intervals = result_intervals(&result);
    VECTOR_EACH (row, &intervals)
        VECTOR_EACH (part, &(*row)->parts)
            kept += (*part)->counts[0].integer;
    assert_int_equal(kept, added);
    assert_in_range(intervals.count, 16, 128);
    arena_free(&arena);
}

TEST(a_sum_shows_that_one_term_missed_work)
{
    struct value sum = value_integer(10, TALLY_SIMULATED);
    struct value part = value_integer(1, TALLY_ESTIMATED);
    struct result_row row = {.counts = &sum};
    result_add_count(&row, 0, &part);
    assert_true(result_misses_work(&sum));
    result_add_count(&row, 0, &(struct value){.status = TALLY_COUNTED, .number = 1000});
    assert_true(result_misses_work(&sum));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_callers_row_is_computed_from_one_slice_without_memory),
        cmocka_unit_test(merging_intervals_loses_no_count_as_their_parts_grow),
        cmocka_unit_test(a_sum_shows_that_one_term_missed_work),
    };
    return cmocka_run_group_tests(tests, NULL, naming_close);
}
