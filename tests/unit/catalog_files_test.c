/* Catalog files as users write them. */
#include "support/naming.h"
#include "support/testing.h"

static bool try_files(const char *cpu, const char *top, const char *below)
{
    static struct embedded_file files[3];
    files[0] = (struct embedded_file){"mine.tally", top, top + strlen(top)};
    files[1] = (struct embedded_file){"my/base.tally", below, below + strlen(below)};
    return naming_try_cpu(cpu, files);
}

TEST(a_new_cpu_inherits_replaces_and_drops)
{
    assert_true(try_files("NEXT",
                          "cpu next-gen alias=next match=GenuineIntel-6-3C-3 \"Mine\"\n"
                          "use haswell\nuse my/base\n"
                          "event L2_RQSTS.MISS event=0x25 umask=1\n"
                          "drop L2_RQSTS.ALL_RFO\ndrop B\n"
                          "extend next\nalias both is=A+L2_RQSTS.MISS\n",
                          "event A event=1\nevent B event=2\n"));
    assert_string_equal(machine_name(naming.machine), "next-gen");
    assert_int_equal(part_of("L2_RQSTS.REFERENCES").config, 0xff24);
    assert_int_equal(countable("both").parts.items[1].config, 0x125);
    assert_contains(refusal_of("L2_RQSTS.ALL_RFO"), "unknown event");
    assert_contains(refusal_of("B"), "unknown event");

    struct record match;
    struct catalog *catalog = naming.machine->catalog;
    assert_false(catalog_cpu_matching(catalog, text_of("GenuineIntel-6-3C-3"), &match, NULL));
    assert_true(text_equals(match.name, "next-gen"));
    assert_false(catalog_cpu_matching(catalog, text_of("GenuineIntel-6-3C-4"), &match, NULL));
    assert_true(text_equals(match.name, "haswell"));
}

TEST(the_way_a_file_is_saved_does_not_matter)
{
    static const char *const files[] = {
        "\xef\xbb\xbf"
        "extend haswell\r\n\r\nevent MINE event=0x24 umask=0x3f\r\n",
        "# A title\rextend haswell\revent MINE event=0x24\r  umask=0x3f\r",
        "# A title\n\nEXTEND\tHaswell\nEvent   mine\tEVENT=36 UMask=0X3F",
        "extend haswell # ours\nevent MINE \"A # and a\n  second line\"\n# why\n\n\tevent=0x24 # "
        "x\n umask=\"63\"\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_true(try_files("haswell", files[i], ""));
        assert_int_equal(part_of("MINE").config, 0x3f24);
    }
}

TEST(errors_give_the_file_and_line)
{
    static const char *const cases[][2] = {
        {"event X event=1\n", "mine.tally:1: this belongs to no CPU"},
        {"\nextend haswel\n", "mine.tally:2: unknown CPU 'haswel'; did you mean haswell"},
        {"extend haswell\nevnet X\n",
         "mine.tally:2: 'evnet' is no kind of record; did you mean event"},
        {"extend haswell\nevent event=1\n", "mine.tally:2: 'event' needs a name"},
        {"extend haswell\n  event X event=1\n", "mine.tally:1: 'event' does not belong"},
        {"extend haswell\nuse my/bass\n", "mine.tally:2: there is no CPU my/bass"},
        {"extend haswell\nuse my/base\n", "my/base.tally:2: 'use my/base' leads back to itself"},
        {"extend haswell\nevent X event=0x100\n", "mine.tally:2: event=0x100 does not fit"},
        {"extend haswell\nevent X event=1 umsk=2\n", "did you mean umask"},
        {"extend haswell\nevent X event = 1\n", "mine.tally:2: write key=value with no spaces"},
        {"extend haswell\nevent X event=1 \"open\n", "mine.tally:2: a quote is not closed"},
        {"extend haswell\nevent X event=1 counters=3-1\n",
         "mine.tally:2: counters cannot be '3-1'"},
        {"extend haswell\nevent X event=1 takes=mesi\n", "takes cannot be 'mesi'"},
        {"extend haswell\nevent X \"Only words\"\n", "mine.tally:2: X needs a code"},
        {"extend haswell\nalias X is=Y\n", "mine.tally:2: haswell has no event 'Y'"},
        {"extend haswell\nalias X is=X+X\n", "mine.tally:2: X leads back to itself"},
        {"extend haswell\nalias X cycles\n", "mine.tally:2: write alias NAME is="},
        {"extend haswell\nfield f bits=70\n", "mine.tally:2: bits cannot be '70'"},
        {"extend haswell\nfield f bits=40 values=a:2\n", "mine.tally:2: values are NAME:NUMBER"},
        {"extend haswell\ncounters core general=x\n", "mine.tally:2: general needs counters"},
        {"cpu haswell\nevent X event=1\n", "give the CPU a layout"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (try_files("haswell", cases[i][0], "\nuse my/base\n"))
            refusal_of("X");
        assert_contains(naming.error.message, cases[i][1]);
    }
}

TEST(what_follows_later_is_read_only_when_named)
{
    assert_true(
        try_files("haswell", "extend haswell\nuse my/base\nevent BIG.B event=3\n",
                  "event A event=1\nlater BIG.\nevent BIG.A event=2\nevent BIG.B event=2\n"));
    struct catalog_cpu *cpu = machine_core_types(naming.machine, NULL)->items->cpu;
    size_t size = catalog_size(cpu);
    assert_int_equal(part_of("A").config, 1);
    assert_int_equal(catalog_size(cpu), size);
    assert_int_equal(part_of("big:a").config, 2);
    assert_true(catalog_size(cpu) > size);
    assert_int_equal(part_of("BIG.B").config, 3);
    assert_int_equal(part_of("A").config, 1);
}

TEST(files_and_aliases_that_multiply_are_cut_short)
{
    struct arena arena = {0};
    struct buffer files = {.arena = &arena}, aliases = {.arena = &arena};
    buffer_add(&files, "cpu c0\n");
    buffer_add(&aliases, "extend haswell\nalias a0 is=cycles\n");
    for (int i = 1; i < 30; i++)
        buffer_format(&files, "cpu c%d\nuse c%d\nuse c%d\n", i, i - 1, i - 1);
    for (int i = 1; i < 7; i++)
        buffer_format(&aliases, "alias a%d is=a%d+a%d+a%d+a%d\n", i, i - 1, i - 1, i - 1, i - 1);
    assert_false(try_files("c29", buffer_string(&files), ""));
    assert_contains(naming.error.message, "over the limit");
    assert_true(try_files("haswell", buffer_string(&aliases), ""));
    assert_contains(refusal_of("a6"), "at most 1024 terms");
    naming_close(NULL);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_cpu_inherits_replaces_and_drops),
        cmocka_unit_test(the_way_a_file_is_saved_does_not_matter),
        cmocka_unit_test(errors_give_the_file_and_line),
        cmocka_unit_test(what_follows_later_is_read_only_when_named),
        cmocka_unit_test(files_and_aliases_that_multiply_are_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, naming_close);
}
