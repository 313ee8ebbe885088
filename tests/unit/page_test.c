/* The user-space read, on a page that a script changes as the kernel would. */
#include "self/page.h"
#include "support/testing.h"

static struct perf_event_mmap_page page;
static uint64_t raw;
static uint32_t asked_for, reads;
static void (*interruption)(void);

static uint64_t scripted_counter(uint32_t counter)
{
    uint64_t value = raw;
    void (*interrupt)(void) = interruption;
    asked_for = counter;
    reads++;
    interruption = NULL;
    if (interrupt)
        interrupt();
    return value;
}

static int set_up(void **state __attribute__((unused)))
{
    page = (struct perf_event_mmap_page){
        .lock = 2, .index = 3, .offset = 1000, .cap_user_rdpmc = 1, .pmc_width = 48};
    raw = 5;
    reads = 0;
    return 0;
}

static uint64_t count, missed;

static bool read_page(void)
{
    return page_read(&page, scripted_counter, &count, &missed);
}

TEST(adds_the_counter_below_the_index_to_the_offset)
{
    assert_true(read_page());
    assert_int_equal(count, 1005);
    assert_int_equal(asked_for, 2);
    page.index = (1U << 30) + 2;
    assert_true(read_page());
    assert_int_equal(asked_for, (1U << 30) + 1);
}

TEST(never_reads_a_counter_that_it_may_not)
{
    page.index = 0;
    assert_false(read_page());
    page.index = 1;
    page.cap_user_rdpmc = 0;
    page.cap_user_time = 1;
    assert_false(read_page());
    assert_int_equal(reads, 0);
}

static void move_to_another_counter(void)
{
    page.lock += 2;
    page.index = 1;
    page.offset = 2000;
    raw = 7;
}

TEST(tries_again_after_an_update)
{
    interruption = move_to_another_counter;
    assert_true(read_page());
    assert_int_equal(count, 2007);
    assert_int_equal(asked_for, 0);
    assert_int_equal(reads, 2);
}

static void take_off_the_counter(void)
{
    page.lock += 2;
    page.index = 0;
}

TEST(gives_up_if_the_update_takes_the_counter_away)
{
    interruption = take_off_the_counter;
    assert_false(read_page());
    assert_int_equal(reads, 1);
}

TEST(extends_the_sign_from_any_width)
{
    static const uint16_t widths[] = {32, 40, 48, 64};
    uint64_t seed = 1;
    for (int round = 0; round < 4000; round++) {
        page.pmc_width = widths[round % 4];
        uint64_t mask = UINT64_MAX >> (64 - page.pmc_width);
        /* The kernel starts a counter below zero, and it may pass zero before the interrupt. */
        uint64_t left = 1 + random_below(&seed, mask / 2), before = random_next(&seed) >> 2;
        uint64_t since = round % 3 ? random_below(&seed, left) : left + random_below(&seed, 100);
        page.offset = (int64_t)(before + left);
        raw = ((since - left) & mask) | (random_next(&seed) & ~mask);
        assert_true(read_page());
        assert_int_equal(count, before + since);
    }
}

TEST(tells_how_long_the_event_was_off_its_counter)
{
    page.time_enabled = 900;
    page.time_running = 600;
    assert_true(read_page());
    assert_int_equal(missed, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(adds_the_counter_below_the_index_to_the_offset, set_up),
        cmocka_unit_test_setup(never_reads_a_counter_that_it_may_not, set_up),
        cmocka_unit_test_setup(tries_again_after_an_update, set_up),
        cmocka_unit_test_setup(gives_up_if_the_update_takes_the_counter_away, set_up),
        cmocka_unit_test_setup(extends_the_sign_from_any_width, set_up),
        cmocka_unit_test_setup(tells_how_long_the_event_was_off_its_counter, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
