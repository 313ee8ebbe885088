/* Drivers that no guest has, as their source says that they answer perf_event_open. */
#include "backend/perf/admit.h"
#include "support/naming.h"
#include "support/testing.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <unistd.h>

#define PMUS "/sys/bus/event_source/devices/"
#define MIDR(cpu, value)                                                                           \
    "/sys/devices/system/cpu/cpu" #cpu "/regs/identification/midr_el1:" #value "\n"
#define ARM_PMU(name, type, cpus)                                                                  \
    PMUS name "/type:" type "\n" PMUS name "/cpus:" cpus "\n" PMUS name                            \
              "/events/cpu_cycles:event=0x0011\n"

/* 0, or the errno. */
static int (*driver)(const struct perf_event_attr *attr);

long syscall(long number, ...) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    va_list arguments;
    va_start(arguments, number);
    const struct perf_event_attr *attr = va_arg(arguments, const struct perf_event_attr *);
    va_end(arguments);
    errno = attr->type == PERF_TYPE_SOFTWARE ? 0 : driver(attr);
    return errno ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static struct event admitted(const char *name)
{
    struct event event = resolved(name);
    struct perf_admission admission = {naming.machine, &naming.arena, .target = TARGET_SELF};
    assert_false(perf_admit_event(&admission, &event, &naming.error));
    perf_admission_end(&admission);
    return event;
}

/* Before Linux 6.6, perf_init_event gives Arm no generic event that names a PMU. */
static int without_generic_names(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE ? ENOENT : 0;
}

TEST(a_generic_name_that_the_kernel_lacks_takes_the_native_code)
{
    driver = without_generic_names;
    naming_use_host(NULL,
                    MIDR(0, 0x410fd034) MIDR(4, 0x410fd083) ARM_PMU("armv8_cortex_a53", "8", "0-3")
                        ARM_PMU("armv8_cortex_a72", "9", "4-5"),
                    NULL);
    struct event cycles = admitted("cycles");
    assert_int_equal(cycles.parts.count, 2);
    VECTOR_EACH (part, &cycles.parts)
        assert_true(part->type == part->pmu->type && part->config == 0x11);
    /* Its code would open too, but sysfs says that it would count nothing. */
    assert_int_equal(admitted("branch-misses").parts.count, 0);
}

/* As m1_pmu_set_event_filter. */
static int without_guests(const struct perf_event_attr *attr)
{
    return attr->exclude_guest ? 0 : EOPNOTSUPP;
}

TEST(a_driver_that_cannot_count_in_guests_is_told_not_to)
{
    driver = without_guests;
    naming_use_host(NULL,
                    MIDR(0, 0x611f0221) PMUS "apple_icestorm_pmu/type:8\n" PMUS
                                             "apple_icestorm_pmu/cpus:0-3\n",
                    NULL);
    struct event cycles = admitted("cycles");
    assert_true(cycles.parts.count == 1 && cycles.parts.items->exclude_guest);
    assert_int_equal(admitted("cycles:G").parts.count, 0);
}

TEST(arm_clouds_are_virtual_but_for_their_metal)
{
    static const char *const machines[][2] = {{"Amazon EC2", "m7g.large"},
                                              {"Google", "Google Compute Engine"},
                                              {"Microsoft Corporation", "Virtual Machine"},
                                              {"Amazon EC2", "m7g.metal"},
                                              {"GIGABYTE", "R272-P30"}};
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        char lines[256];
        snprintf(lines, sizeof lines,
                 "/sys/class/dmi/id/sys_vendor:%s\n/sys/class/dmi/id/product_name:%s\n",
                 machines[i][0], machines[i][1]);
        naming_use_host(NULL, lines, NULL);
        assert_int_equal(host_is_virtual(naming.machine->host), i < 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_generic_name_that_the_kernel_lacks_takes_the_native_code),
        cmocka_unit_test(a_driver_that_cannot_count_in_guests_is_told_not_to),
        cmocka_unit_test(arm_clouds_are_virtual_but_for_their_metal),
    };
    return cmocka_run_group_tests(tests, NULL, naming_close);
}
