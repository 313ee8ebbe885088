/* Names on recorded and made-up hosts: which CPU it is, and what sysfs and CPUID change. */
#include "support/naming.h"
#include "support/testing.h"

#include <linux/perf_event.h>

#define PMUS "/sys/bus/event_source/devices/"
#define MIDR(cpu, value)                                                                           \
    "/sys/devices/system/cpu/cpu" #cpu "/regs/identification/midr_el1:" #value "\n"
#define INTEL(signature)                                                                           \
    "cpuid/0x00000000:eax=0x20 ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69\n"                     \
    "cpuid/0x00000001:eax=" #signature " ebx=0 ecx=0 edx=0\n"
#define HYBRID_PMUS                                                                                \
    PMUS "cpu_core/type:4\n" PMUS "cpu_core/cpus:0-3\n" PMUS "cpu_atom/type:10\n" PMUS             \
         "cpu_atom/cpus:4-7\n"

static const struct core_type *first_core(void)
{
    return machine_core_types(naming.machine, NULL)->items;
}

TEST(every_recorded_host_is_identified)
{
    static const struct {
        const char *file, *cpu, *revision;
        uint64_t general, fixed;
    } hosts[] = {
        {"athlon64_clawhammer", "k8", "C", 0xf, 0},
        {"athlon64_venice", "k8", "E", 0xf, 0},
        {"turion64_tyler", "k8", "G", 0xf, 0},
        {"trinity_apu", "generic", NULL, 0, 0},
        {"zambezi", "generic", NULL, 0, 0},
        {"bx_generic", "p6", "III", 0x3, 0},
        {"core2_penryn_t9600", "core2", NULL, 0x3, 0x7},
        {"corei5_lynnfield_750", "nehalem", NULL, 0xf, 0x7},
        {"corei5_arrandale_m520", "westmere", NULL, 0xf, 0x7},
        {"corei7_sandy_bridge_2600k", "sandybridge", NULL, 0xff, 0x7},
        {"corei7_ivy_bridge_3770k", "ivybridge", NULL, 0xf, 0x7},
        {"corei7_haswell_4770", "haswell", NULL, 0xf, 0x7},
        {"broadwell_ult", "broadwell", NULL, 0xf, 0x7},
        {"corei7_skylake_x", "skylakex", NULL, 0xf, 0x7},
        {"corei3_cnl", "intel-arch", NULL, 0xf, 0x7},
        {"haswell", "haswell", NULL, 0xf, 0x7},
        {"icelake", "icelakex", NULL, 0xff, 0xf},
        {"sapphirerapids-vm", "sapphirerapids", NULL, 0xff, 0x7},
        {"zen4", "zen4", NULL, 0x3f, 0},
    };
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        naming_use_host(hosts[i].file, "", NULL);
        assert_string_equal(machine_name(naming.machine), hosts[i].cpu);
        const struct core_type *core = first_core();
        assert_string_equal(catalog_cpu_name(core->cpu), hosts[i].cpu);
        assert_string_equal(core->revision ? core->revision : "",
                            hosts[i].revision ? hosts[i].revision : "");
        assert_int_equal(core->counters.general, hosts[i].general);
        assert_int_equal(core->counters.fixed, hosts[i].fixed);
        assert_int_equal(part_of("instructions").type, PERF_TYPE_HARDWARE);
    }
}

TEST(an_unknown_model_borrows_no_codes)
{
    naming_use_host("zambezi", "", NULL);
    assert_contains(refusal_of("RETIRED_INSTRUCTIONS"), "unknown event");
    assert_contains(refusal_of("ex_ret_instr"), "unknown event");
    assert_int_equal(part_of("l1d-misses").type, PERF_TYPE_HW_CACHE);
    assert_int_equal(part_of("cpu/event=0x1c0,umask=2/").config, 0x1000002c0);
    assert_int_equal(part_of("rc0:c=1").config, 0x10000c0);
    naming_use_host("corei3_cnl", "", NULL);
    assert_contains(refusal_of("L2_RQSTS.MISS"), "unknown event");
    assert_int_equal(part_of("LLC_MISSES").config, 0x412e);
    assert_contains(obstacle_of("l1d-misses"), "has no event");
}

TEST(cpuid_tells_which_events_and_counters_exist)
{
    naming_use_host("corei5_lynnfield_750", "", NULL);
    assert_contains(obstacle_of("MISPREDICTED_BRANCH_RETIRED"), "EBX bit 6");
    assert_int_equal(part_of("branch-misses").native, 0x7f89);
    naming_use_host("core2_penryn_t9600", "cpuid/0x0000000a:eax=0x05280202 ebx=0 ecx=0 edx=0",
                    NULL);
    assert_int_equal(first_core()->counters.fixed, 0x7);
    assert_contains(obstacle_of("branches"), "missing");
    naming_use_host("corei3_cnl", "cpuid/0x0000000a:eax=0x07280201 ebx=0 ecx=0 edx=0x503", NULL);
    assert_int_equal(first_core()->counters.fixed, 0);
    assert_int_equal(first_core()->counters.width, 40);
    naming_use_host("athlon64_clawhammer", "", NULL);
    assert_contains(obstacle_of("SIZED_BLOCKS"), "revision D or later");
}

TEST(sysfs_places_the_fields)
{
    naming_use_host("corei3_cnl", PMUS "cpu/format/umask:config:8-15,40-47\n", NULL);
    assert_int_equal(part_of("cpu/event=0x11,umask=0x320/").config, 0x30000002011);
    assert_contains(refusal_of("cpu/event=0x11,umask=0x10000/"), "does not fit");
    naming_use_host("corei7_haswell_4770", "", NULL);
    assert_int_equal(part_of("cpu/mem-loads,ldlat=30/").config1, 30);
    assert_int_equal(part_of("MEM-LOADS:pp").config1, 3);
    assert_near(part_of("topdown-total-slots").scale, 4, 0);
    assert_contains(obstacle_of("OFFCORE_RESPONSE"), "would count nothing");
    assert_int_equal(part_of("OFFCORE_RESPONSE:offcore_rsp=0x10001").config1, 0x10001);
    naming_use_host(NULL, INTEL(0x306c3) PMUS "cpu/type:4\n" PMUS "cpu/format/event:config:0-7\n",
                    NULL);
    assert_contains(obstacle_of("MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4"), "extra register");
}

TEST(a_hybrid_cpu_has_a_part_for_each_core_type)
{
    naming_use_host(NULL, INTEL(0x90672) HYBRID_PMUS, NULL);
    assert_string_equal(machine_name(naming.machine), "alderlake");
    struct event event = countable("instructions");
    assert_int_equal(event.parts.count, 2);
    assert_int_equal(event.parts.items[0].config, UINT64_C(4) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(event.parts.items[1].config, UINT64_C(10) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(event.parts.items[1].term, 0);
    event = countable("BR_INST_RETIRED.COND:u");
    assert_string_equal(event.resolved,
                        "cpu_core/BR_INST_RETIRED.COND/u + cpu_atom/BR_INST_RETIRED.COND/u");
    assert_true(event.parts.items[0].config == 0x11c4 && event.parts.items[0].type == 4);
    assert_true(event.parts.items[1].config == 0x7ec4 && event.parts.items[1].type == 10);
    assert_string_equal(part_of("cpu_atom/cycles/").pmu_name, "cpu_atom");
    assert_string_equal(part_of("TOPDOWN.SLOTS").pmu_name, "cpu_core");

    naming_use_host(
        NULL, INTEL(0x90672) HYBRID_PMUS PMUS "cpu_new/type:11\n" PMUS "cpu_new/cpus:8\n", NULL);
    assert_string_equal(catalog_cpu_name(first_core()[2].cpu), "intel-arch");
    assert_int_equal(countable("cycles").parts.count, 3);
}

TEST(an_arm_event_that_the_pmu_lacks_is_unavailable)
{
    naming_use_host(NULL,
                    MIDR(0, 0x413fd0c1) PMUS "armv8_pmuv3_0/type:8\n" PMUS
                                             "armv8_pmuv3_0/cpus:0\n" PMUS
                                             "armv8_pmuv3_0/events/inst_retired:event=0x0008\n",
                    NULL);
    assert_string_equal(machine_name(naming.machine), "neoverse-n1");
    assert_int_equal(part_of("INST_RETIRED").type, 8);
    assert_int_equal(part_of("r8").config, 8);
    assert_contains(obstacle_of("L1D_CACHE_REFILL"), "does not implement");
    assert_contains(obstacle_of("armv8_pmuv3_0/event=3/"), "does not implement");
    /* sysfs never lists codes from 0x40 up. */
    assert_int_equal(part_of("L1D_CACHE_RD").config, 0x40);
}

TEST(big_and_little_cores_are_told_apart)
{
    naming_use_host(NULL,
                    MIDR(0, 0x410fd050) MIDR(4, 0x410fd0b0) PMUS
                    "armv8_cortex_a55/type:8\n" PMUS "armv8_cortex_a55/cpus:0-3\n" PMUS
                    "armv8_cortex_a76/type:9\n" PMUS "armv8_cortex_a76/cpus:4-7\n",
                    NULL);
    assert_string_equal(machine_name(naming.machine), "cortex-a76");
    assert_string_equal(catalog_cpu_name(first_core()[1].cpu), "cortex-a55");
    assert_int_equal(countable("CPU_CYCLES").parts.count, 2);
    assert_int_equal(part_of("armv8_cortex_a55/event=0x11/").type, 8);
}

#define MEMORY_CONTROLLER(number, type)                                                            \
    PMUS "uncore_imc_" #number "/type:" #type "\n" PMUS "uncore_imc_" #number                      \
         "/cpumask:0,8\n" PMUS "uncore_imc_" #number "/format/event:config:0-7\n" PMUS             \
         "uncore_imc_" #number "/format/umask:config:8-15\n" PMUS "uncore_imc_" #number            \
         "/events/cas_count_read:event=0x04,umask=0x03\n" PMUS "uncore_imc_" #number               \
         "/events/cas_count_read.scale:6.103515625e-5\n" PMUS "uncore_imc_" #number                \
         "/events/cas_count_read.unit:MiB\n"

TEST(other_pmus_keep_their_scale_unit_and_mask)
{
    static const struct embedded_file files[] = {
        USER_FILE("mine.tally", "extend generic\n"
                                "event UNC_M.WR pmu=uncore_imc event=4 umask=0xc scale=64 unit=B\n"
                                "event UNC_NEW pmu=uncore_imc event=4 rank=1\n"
                                "event UNC_C pmu=uncore_cha event=1\n"),
        {0}};
    naming_use_host("corei7_haswell_4770",
                    MEMORY_CONTROLLER(0, 20) MEMORY_CONTROLLER(1, 21) PMUS
                    "msr/type:9\n" PMUS "msr/format/event:config:0-63\n" PMUS
                    "msr/events/tsc:event=0x00\n",
                    files);
    static const char *const spellings[] = {"uncore_imc/cas_count_read/", "imc/CAS_COUNT_READ/",
                                            "uncore_imc_*/cas_count_read/", "cas_count_read"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct event event = countable(spellings[i]);
        const struct event_part *part = &event.parts.items[1];
        assert_int_equal(event.parts.count, 2);
        assert_string_equal(event.unit, "MiB");
        assert_int_equal(event.privilege, PRIVILEGE_IGNORED);
        assert_true(part->type == 21 && part->config == 0x304 && part->term == 1);
        assert_true(part->sharing == SHARED_BY_SOCKET && part->pmu->cpus.count == 2);
        assert_near(part->scale, 1.0 / 16384, 0);
    }
    assert_int_equal(part_of("uncore_imc_0/cas_count_read,umask=1/").config, 0x104);
    assert_int_equal(countable("UNC_M:WR").parts.items[1].config, 0xc04);
    assert_near(part_of("uncore_imc_1/UNC_M.WR/").scale, 64, 0);
    assert_contains(obstacle_of("UNC_NEW"), "has no field rank");
    assert_contains(obstacle_of("UNC_C"), "no uncore_cha PMU");
    assert_int_equal(part_of("msr/tsc/").kind, PMU_THREAD);
    assert_contains(obstacle_of("msr/aperf/"), "has no aperf");
    assert_contains(obstacle_of("power/energy-pkg/"), "no power PMU");
    assert_contains(refusal_of("msr/tcs/"), "did you mean tsc");
    assert_contains(refusal_of("mrs/tsc/"), "did you mean msr");
}

#define TRACING "/sys/kernel/tracing/events/"

TEST(tracepoints_keep_their_case_and_take_patterns)
{
    event_list events = {0};
    naming_use_host("corei7_haswell_4770",
                    TRACING "sched/sched_switch/id:316\n" TRACING
                            "sched/sched_wakeup/id:318\n" TRACING
                            "syscalls/sys_enter_read/id:700\n" TRACING "probe_app/main/id:900\n"
                            "/sys/kernel/tracing/uprobe_events:p:probe_app/main /bin/app:0x1130\n",
                    NULL);
    assert_int_equal(part_of("sched:sched_switch").config, 316);
    assert_true(resolved("sched:sched_switch").kernel_only);
    assert_false(resolved("probe_app:main").kernel_only);
    assert_true(part_of("syscalls:sys_enter_read:u").exclude_kernel);
    assert_contains(refusal_of("sched:SCHED_SWITCH"), "did you mean sched:sched_switch");
    assert_false(
        event_resolve_list(naming.machine, &naming.arena, text_of("sched:*:k"), &events, NULL));
    assert_int_equal(events.count, 2);
    assert_string_equal(events.items[1].name, "sched:sched_wakeup:k");
    naming_use_host("corei7_haswell_4770", "", NULL);
    assert_contains(obstacle_of("sched:sched_switch"), "tracefs is not mounted");
}

TEST(names_stay_valid_with_no_driver)
{
    naming_use_host(NULL, INTEL(0x306c3), NULL);
    struct event_part part = part_of("L2_RQSTS.MISS");
    assert_true(!part.pmu && part.native == 0x3f24);
    naming_use_host(NULL, "", NULL);
    assert_string_equal(machine_name(naming.machine), "generic");
    assert_false(part_of("cycles").has_native);
}

TEST(transactions_need_the_drivers_word)
{
    naming_use_host(NULL, INTEL(0x506e3) PMUS "cpu/type:4\n", NULL);
    assert_contains(obstacle_of("cycles:in_tx"), "Linux would ignore it");
    naming_use_host(NULL, INTEL(0x506e3) PMUS "cpu/type:4\n" PMUS "cpu/format/in_tx:config:32\n",
                    NULL);
    assert_int_equal(part_of("cycles:in_tx").config, 0x10000003c);
}

TEST(a_core_type_with_no_cpu_is_left_out)
{
    naming_use_host("alderlake-p", "", NULL);
    assert_int_equal(machine_core_types(naming.machine, NULL)->count, 1);
    assert_string_equal(part_of("cycles").pmu_name, "cpu_core");
    assert_contains(obstacle_of("cpu_atom/event=0xc0/"), "no cpu_atom CPU online");
}

/* A model that Linux drives as a hybrid, and that the catalog lacks. */
TEST(an_unknown_hybrid_takes_counters_from_cpuid_and_slots_from_sysfs)
{
    naming_use_host(NULL,
                    INTEL(0xf06f0) HYBRID_PMUS
                    "cpuid/0x00000007:eax=0 ebx=0 ecx=0 edx=0x8000\n"
                    "cpuid/0x0000000a:eax=0x08300805 ebx=0 ecx=0x7 edx=0x8603\n" PMUS
                    "cpu_core/events/slots:event=0x00,umask=0x4\n" PMUS
                    "cpu_core/events/topdown-retiring:event=0x00,umask=0x80\n",
                    NULL);
    assert_string_equal(machine_name(naming.machine), "intel-arch");
    assert_int_equal(first_core()->counters.general, 0xff);
    assert_true(part_of("slots").constraints.is_slots);
    assert_true(part_of("topdown-retiring").constraints.needs_slots);
    assert_contains(obstacle_of("topdown-mem-bound"), "does not list it");
}

TEST(a_missing_driver_names_its_module)
{
    naming_use_host(NULL, INTEL(0x306c3) PMUS "cpu/type:4\n", NULL);
    assert_contains(obstacle_of("amd_l3/event=4/"), "modprobe amd-uncore");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recorded_host_is_identified),
        cmocka_unit_test(an_unknown_hybrid_takes_counters_from_cpuid_and_slots_from_sysfs),
        cmocka_unit_test(a_core_type_with_no_cpu_is_left_out),
        cmocka_unit_test(a_missing_driver_names_its_module),
        cmocka_unit_test(an_unknown_model_borrows_no_codes),
        cmocka_unit_test(cpuid_tells_which_events_and_counters_exist),
        cmocka_unit_test(sysfs_places_the_fields),
        cmocka_unit_test(a_hybrid_cpu_has_a_part_for_each_core_type),
        cmocka_unit_test(an_arm_event_that_the_pmu_lacks_is_unavailable),
        cmocka_unit_test(big_and_little_cores_are_told_apart),
        cmocka_unit_test(other_pmus_keep_their_scale_unit_and_mask),
        cmocka_unit_test(tracepoints_keep_their_case_and_take_patterns),
        cmocka_unit_test(names_stay_valid_with_no_driver),
        cmocka_unit_test(transactions_need_the_drivers_word),
    };
    return cmocka_run_group_tests(tests, NULL, naming_close);
}
