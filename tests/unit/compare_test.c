#include "base/error.h"
#include "compare/change.h"
#include "compare/stopping.h"
#include "compare/words.h"
#include "support/testing.h"

#include <math.h>

enum {
    TRIALS = 4000,
    BUDGET_ROUNDS = 200
};

static struct statistics summary(const double *samples, size_t count)
{
    struct statistics statistics = {0};
    for (size_t i = 0; i < count; i++)
        statistics_add(&statistics, samples[i]);
    return statistics;
}

#define SAMPLES(...)                                                                               \
    summary((double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static struct change change_of(struct statistics baseline, struct statistics candidate,
                               bool repeatable)
{
    return change_between(&baseline, &candidate, (struct sampling){.is_repeatable = repeatable});
}

TEST(a_steady_baseline_gives_students_interval)
{
    /* The standard error is 1 / sqrt(2), and t for 4 degrees of freedom is 2.776. */
    struct change change = change_of(SAMPLES(100, 100), SAMPLES(108, 109, 110, 111, 112), false);
    assert_near(change.percent, 10, 1e-9);
    assert_near(change.low, 10 - 1.963, 0.001);
    assert_near(change.high, 10 + 1.963, 0.001);
    assert_true(change.is_real);
}

TEST(a_negative_baseline_mirrors_a_positive_one)
{
    struct change rise = change_of(SAMPLES(9, 10, 11), SAMPLES(14, 15, 17), false);
    struct change fall = change_of(SAMPLES(-9, -10, -11), SAMPLES(-14, -15, -17), false);
    assert_near(fall.percent, -rise.percent, 1e-9);
    assert_near(fall.low, -rise.high, 1e-9);
    assert_near(fall.high, -rise.low, 1e-9);
}

TEST(one_sample_bounds_nothing_unless_runs_repeat)
{
    struct change counted = change_of(SAMPLES(100), SAMPLES(200, 201), false);
    assert_true(isinf(counted.low) && isinf(counted.high) && !counted.is_real);
    struct change single = change_of(SAMPLES(100), SAMPLES(101), true);
    assert_true(isinf(single.low) && isinf(single.high) && !single.is_real);
    struct change simulated = change_of(SAMPLES(100), SAMPLES(101, 101), true);
    assert_true(simulated.is_real && simulated.low == 1 && simulated.high == 1);
    assert_false(change_of(SAMPLES(100), SAMPLES(100, 102, 101), true).is_real);
}

TEST(a_baseline_of_zero)
{
    struct change none = change_of(SAMPLES(0, 0), SAMPLES(0, 0), false);
    assert_true(none.percent == 0 && none.high == 0 && !none.is_real);
    assert_true(change_of(SAMPLES(0, 0), SAMPLES(5, 5), false).low == INFINITY);
    assert_true(change_of(SAMPLES(0, 0), SAMPLES(0, 1), false).low == -INFINITY);
}

struct noise {
    double baseline, candidate; /* standard deviations, in percent of the mean */
    bool skewed;                /* as times are: now and then much longer, never much shorter */
};

static double draw(uint64_t *seed, double mean, double deviation, bool skewed)
{
    double exponential = -log(1 - random_fraction(seed));
    double unit =
        skewed ? exponential - 1 : sqrt(2 * exponential) * cos(2 * M_PI * random_fraction(seed));
    return mean * (1 + unit * deviation / 100);
}

/* A whole comparison, for a margin of 1%. A round takes a second. */
static struct change compare_until_stopped(uint64_t *seed, struct noise noise, double true_percent)
{
    struct stopping_rule rule = {.budget_seconds = BUDGET_ROUNDS};
    struct statistics baseline = {0};
    struct statistics candidate = {0};
    for (uint64_t rounds = 1;; rounds++) {
        statistics_add(&baseline, draw(seed, 100, noise.baseline, noise.skewed));
        statistics_add(&candidate, draw(seed, 100 + true_percent, noise.candidate, noise.skewed));
        struct change change =
            change_between(&baseline, &candidate, (struct sampling){.ends_when_tight = true});
        if (stopping_is_due(
                &rule, &(struct progress){rounds, (double)rounds, change_margin(&change), false}))
            return change;
    }
}

static const struct noise noises[] = {{0.005, 0.005, false}, {0.1, 0.1, false},     {1, 1, false},
                                      {2, 2, false},         {4, 4, false},         {20, 20, false},
                                      {0.2, 2, false},       {1, 1, true},          {3, 3, true},
                                      {0.2, 1.6, false},     {0.0005, 0.004, false}};

TEST(noise_is_marked_one_time_in_twenty_with_the_stopping_rule)
{
    uint64_t seed = 1;
    int all_marked = 0;
    for (size_t i = 0; i < COUNT_OF(noises); i++) {
        int marked = 0;
        for (int trial = 0; trial < TRIALS; trial++)
            marked += compare_until_stopped(&seed, noises[i], 0).is_real;
        print_message("noise of %g%% and %g%%: %.1f%% marked\n", noises[i].baseline,
                      noises[i].candidate, 100.0 * marked / TRIALS);
        assert_in_range(marked, 0, TRIALS * 55 / 1000);
        all_marked += marked;
    }
    assert_in_range(all_marked, 0, COUNT_OF(noises) * TRIALS * 5 / 100);
}

TEST(a_true_change_is_found_and_lies_in_the_interval)
{
    uint64_t seed = 2;
    int found = 0;
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct change change = compare_until_stopped(&seed, (struct noise){2, 3, false}, 50);
        found += change.is_real;
        covered += change.low <= 50 && 50 <= change.high;
    }
    assert_int_equal(found, TRIALS);
    assert_in_range(covered, TRIALS * 94 / 100, TRIALS * 97 / 100);
}

static uint64_t rounds_taken(double seconds_a_round, double looseness, bool has_open_gate)
{
    struct stopping_rule rule = {.budget_seconds = 100};
    struct progress progress = {1, seconds_a_round, looseness, has_open_gate};
    for (; !stopping_is_due(&rule, &progress); progress.rounds++)
        progress.seconds += seconds_a_round;
    return progress.rounds;
}

TEST(rounds_end_when_tight_or_out_of_time)
{
    assert_int_equal(rounds_taken(1, 0, false), 3);
    assert_in_range(rounds_taken(1, 0.5, false), 10, 30);
    assert_int_equal(rounds_taken(1, 2, false), 100);
    assert_int_equal(rounds_taken(1, 0.5, true), 100);
    assert_int_equal(rounds_taken(1000, 2, false), 3);
}

TEST(commands_need_a_shell_only_for_more_than_quotes)
{
    struct arena arena = {0};
    string_list words = {0};
    assert_true(words_split(&arena, " a  'b $c' d\"e '\" '' x=1", &words));
    const char *const expected[] = {"a", "b $c", "de '", "", "x=1"};
    assert_int_equal(words.count, COUNT_OF(expected));
    for (size_t i = 0; i < words.count; i++)
        assert_string_equal(words.items[i], expected[i]);
    assert_null(words.items[words.count]);
    const char *const for_shell[] = {"a|b", "X=1 a", "a *.c", "a \"$b\"", "a 'b", "a ~/b", "a\nb"};
    for (size_t i = 0; i < COUNT_OF(for_shell); i++)
        assert_false(words_split(&arena, for_shell[i], &(string_list){0}));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_baseline_gives_students_interval),
        cmocka_unit_test(a_negative_baseline_mirrors_a_positive_one),
        cmocka_unit_test(one_sample_bounds_nothing_unless_runs_repeat),
        cmocka_unit_test(a_baseline_of_zero),
        cmocka_unit_test(noise_is_marked_one_time_in_twenty_with_the_stopping_rule),
        cmocka_unit_test(a_true_change_is_found_and_lies_in_the_interval),
        cmocka_unit_test(rounds_end_when_tight_or_out_of_time),
        cmocka_unit_test(commands_need_a_shell_only_for_more_than_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
