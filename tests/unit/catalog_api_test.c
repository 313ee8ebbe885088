/* tally/catalog.h */
#include "support/testing.h"
#include "tally/catalog.h"

#include <errno.h>
#include <string.h>

TEST(two_cpus_encode_side_by_side)
{
    tally_cpu *haswell = tally_cpu_open("hsw", NULL), *skylake = tally_cpu_open("skylake", NULL);
    assert_string_equal(tally_cpu_name(haswell), "haswell");
    tally_encoding encoding = {.size = sizeof encoding};
    assert_false(tally_encode(haswell, "l1i-misses:u:c=1", &encoding, NULL));
    assert_int_equal(encoding.config, 0x1000280);
    assert_int_equal(encoding.register_value, 0x1410280);
    assert_int_equal(encoding.general_counters, 0xf);
    assert_true(encoding.exclude_kernel && encoding.part_count == 1);
    assert_string_equal(encoding.pmu, "cpu");
    assert_string_equal(encoding.name, "ICACHE.MISSES:cmask=1");
    assert_false(tally_encode(skylake, "l1i-misses:u:c=1", &encoding, NULL));
    assert_int_equal(encoding.config, 0x1000283);
    tally_cpu_close(haswell);
    tally_cpu_close(skylake);
}

TEST(a_smaller_struct_gets_its_fields_and_no_more)
{
    tally_cpu *cpu = tally_cpu_open("haswell", NULL);
    tally_encoding encoding = {.size = offsetof(tally_encoding, pmu), .pmu = "the caller's"};
    assert_false(tally_encode(cpu, "L2_RQSTS.MISS:u", &encoding, NULL));
    assert_true(encoding.config == 0x3f24 && encoding.exclude_kernel);
    assert_int_equal(encoding.size, offsetof(tally_encoding, pmu));
    assert_string_equal(encoding.pmu, "the caller's");
    tally_cpu_close(cpu);
}

TEST(a_sum_has_parts)
{
    tally_cpu *cpu = tally_cpu_open("haswell", NULL);
    tally_encoding encoding = {.size = sizeof encoding};
    tally_error error;
    assert_false(tally_encode_part(cpu, "dtlb-misses", 1, &encoding, NULL));
    assert_true(encoding.config == 0x149 && encoding.part_count == 2);
    assert_true(tally_encode_part(cpu, "dtlb-misses", 2, &encoding, &error));
    assert_int_equal(error.code, ERANGE);
    tally_cpu_close(cpu);
}

TEST(failures_have_codes)
{
    tally_error error;
    tally_encoding encoding = {0};
    char name[16];
    assert_null(tally_cpu_open("no such", &error));
    assert_int_equal(error.code, ENOENT);
    assert_true(tally_encode(NULL, "cycles", &encoding, NULL));
    tally_cpu *cpu = tally_cpu_open("p6", NULL);
    assert_true(tally_encode(cpu, "cycles", &encoding, &error));
    assert_contains(error.message, "size");
    encoding.size = sizeof encoding;
    assert_true(tally_encode(cpu, "cylces", &encoding, NULL));
    assert_true(tally_encode(cpu, "cylces", &encoding, &error));
    assert_int_equal(error.code, ENOENT);
    assert_true(tally_encode(cpu, "dtlb-misses", &encoding, &error));
    assert_int_equal(error.code, ENOTSUP);
    assert_false(tally_decode(cpu, 0x410085, 0, name, sizeof name, NULL));
    assert_string_equal(name, "ITLB_MISS:u");
    assert_true(tally_decode(cpu, 0x410085, 0, name, 4, &error));
    assert_int_equal(error.code, ENAMETOOLONG);
    tally_cpu_close(cpu);
    tally_cpu_close(NULL);
}

struct hunt {
    const char *kind, *name;
    bool found;
};

static int hunt_for(const tally_entry *entry, void *context)
{
    struct hunt *hunt = context;
    assert_false(hunt->found);
    hunt->found = strcmp(entry->kind, hunt->kind) == 0 && strcmp(entry->name, hunt->name) == 0;
    return hunt->found;
}

TEST(listing_stops_when_told)
{
    tally_cpu *cpu = tally_cpu_open("haswell", NULL);
    struct hunt event = {"event", "L2_RQSTS.MISS", false}, absent = event;
    struct hunt metric = {"metric", "ipc", false}, model = {"cpu", "zen5", false};
    assert_false(tally_list(cpu, "l2_rqsts:miss", hunt_for, &event, NULL));
    assert_false(tally_list(cpu, "branch", hunt_for, &absent, NULL));
    assert_false(tally_list(cpu, NULL, hunt_for, &metric, NULL));
    assert_false(tally_list_cpus(hunt_for, &model, NULL));
    assert_true(event.found && !absent.found && metric.found && model.found);
    tally_cpu_close(cpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_cpus_encode_side_by_side),
        cmocka_unit_test(a_smaller_struct_gets_its_fields_and_no_more),
        cmocka_unit_test(a_sum_has_parts),
        cmocka_unit_test(failures_have_codes),
        cmocka_unit_test(listing_stops_when_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
