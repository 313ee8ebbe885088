/* A machine gets the first formula whose events its kernel lists. */
#include "plan/selection.h"
#include "support/naming.h"
#include "support/testing.h"

#define PMU "/sys/bus/event_source/devices/armv8_pmuv3_0/"
#define EVENT(name, code) PMU "events/" #name ":event=" #code "\n"

static const char UNDER_KVM[] =
    PMU "type:8\n" PMU "cpus:0\n" EVENT(inst_retired, 0x8) EVENT(br_mis_pred, 0x10)
        EVENT(cpu_cycles, 0x11) EVENT(inst_spec, 0x1b) EVENT(stall_frontend, 0x23)
            EVENT(stall_backend, 0x24) EVENT(op_retired, 0x3a) EVENT(op_spec, 0x3b);
static const char SLOTS[] = PMU "caps/slots:0x00000008\n" EVENT(stall_slot_backend, 0x3d)
    EVENT(stall_slot_frontend, 0x3e) EVENT(stall_slot, 0x3f);

/* The events that level 1 of top-down counts, all of which must be countable. */
static const char *events_of_topdown(struct arena *arena, const char *midr, const char *more)
{
    naming_use_host(NULL,
                    arena_format(arena, "%s%s/sys/devices/system/cpu/cpu0/%s:%s\n", UNDER_KVM, more,
                                 "regs/identification/midr_el1", midr),
                    NULL);
    const char *group = "topdown-l1";
    struct selection selection;
    assert_false(selection_make(&selection, arena, naming.machine,
                                &(struct selection_request){.metrics = {&group, 1, 1}}, NULL));
    struct buffer names = {.arena = arena};
    VECTOR_EACH (event, &selection.events) {
        assert_true(event->parts.count);
        buffer_format(&names, "%s ", event->name);
    }
    return buffer_string(&names);
}

TEST(neoverse_counts_cycles_where_kvm_hides_the_slots)
{
    /* V1, N2, V2, V3, and a core that the catalog lacks. */
    static const char *const cores[] = {"0x411fd401", "0x410fd490", "0x410fd4f0", "0x410fd840",
                                        "0x410fffe0"};
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cores); i++) {
        assert_string_equal(events_of_topdown(&arena, cores[i], PMU "caps/slots:0x00000000\n"),
                            "STALL_FRONTEND STALL_BACKEND CPU_CYCLES INST_RETIRED INST_SPEC ");
        assert_contains(events_of_topdown(&arena, cores[i], SLOTS), "STALL_SLOT_FRONTEND");
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neoverse_counts_cycles_where_kvm_hides_the_slots)};
    return cmocka_run_group_tests(tests, NULL, naming_close);
}
