/* Numbers as Tally writes them, and as it reads them from others. */
#include "support/testing.h"

#include "read/numeral.h"
#include "support/number.h"

#include <math.h>
#include <stdlib.h>

static struct value read_numeral(const char *text, enum lone_mark lone)
{
    struct value value;
    assert_int_equal(numeral_read(text_of(text), lone, &value), NUMERAL_READ);
    return value;
}

TEST(any_count_comes_back_exactly_in_any_grouping)
{
    uint64_t seed = 7;
    for (int i = 0; i < 20000; i++) {
        uint64_t count = random_next(&seed) >> random_below(&seed, 64);
        struct number_text text = number_grouped(count);
        char mark = ",. '"[i % 4];
        for (size_t at = 0; at < text.length; at++)
            if (text.digits[at] == ',')
                text.digits[at] = mark;
        assert_int_equal(read_numeral(text.digits, MARK_GROUPS).integer, count);
        assert_int_equal(read_numeral(number_integer(count).digits, MARK_UNKNOWN).integer, count);
    }
}

TEST(any_fraction_comes_back_as_the_c_library_reads_it)
{
    uint64_t seed = 8;
    for (int i = 0; i < 20000; i++) {
        double number = random_fraction(&seed) * pow(10, (double)random_below(&seed, 24) - 10);
        struct number_text text = number_precise(number);
        assert_near(strtod(text.digits, NULL), number, number * 1e-14);
        assert_near(read_numeral(text.digits, MARK_IS_DECIMAL).number, number, number * 1e-14);
    }
}

TEST(a_lone_mark_before_three_digits_needs_evidence)
{
    struct value value;
    assert_int_equal(numeral_read(text_of("37.706"), MARK_UNKNOWN, &value), NUMERAL_AMBIGUOUS);
    assert_int_equal(read_numeral("37.706", MARK_COMMA_IS_DECIMAL).integer, 37706);
    assert_near(read_numeral("37.706", MARK_DOT_IS_DECIMAL).number, 37.706, 0);
    assert_near(read_numeral("0,706", MARK_UNKNOWN).number, 0.706, 0);
    assert_near(read_numeral("1234.706", MARK_UNKNOWN).number, 1234.706, 0);
    assert_int_equal(numeral_evidence(text_of("1.000.000")), MARK_COMMA_IS_DECIMAL);
    assert_int_equal(numeral_evidence(text_of("1,000.5")), MARK_DOT_IS_DECIMAL);
    assert_int_equal(numeral_evidence(text_of("1,000")), MARK_UNKNOWN);
}

TEST(what_is_no_number_is_refused)
{
    const char *const wrong[] = {
        "",   ".",     "1.",  "1,2,3", "1.234.56", "1,234.567,8",         "1 2345",
        "e5", "1e999", "1e+", "nan",   "-1",       "18446744073709551616"};
    struct value value;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(numeral_read(text_of(wrong[i]), MARK_GROUPS, &value), NUMERAL_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_count_comes_back_exactly_in_any_grouping),
        cmocka_unit_test(any_fraction_comes_back_as_the_c_library_reads_it),
        cmocka_unit_test(a_lone_mark_before_three_digits_needs_evidence),
        cmocka_unit_test(what_is_no_number_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
