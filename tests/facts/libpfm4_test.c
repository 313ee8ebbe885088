/* Encodes every catalog event that libpfm4 also knows, and compares. */
#include "support/facts.h"
#include "support/testing.h"
#include "tally/catalog.h"

#include "base/text.h"

#include <inttypes.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>

/* A build of libpfm4 has the models of one architecture, up to its own date. */
static const char *const models[][2] = {{"p6", "p6"},
                                        {"pentium-m", "pm"},
                                        {"core", "coreduo"},
                                        {"core2", "core"},
                                        {"nehalem", "nhm"},
                                        {"nehalemex", "nhm_ex"},
                                        {"westmere", "wsm"},
                                        {"westmereep-dp", "wsm_dp"},
                                        {"westmereex", "wsm_dp"},
                                        {"sandybridge", "snb"},
                                        {"jaketown", "snb_ep"},
                                        {"ivybridge", "ivb"},
                                        {"ivytown", "ivb_ep"},
                                        {"haswell", "hsw"},
                                        {"haswellx", "hsw_ep"},
                                        {"broadwell", "bdw"},
                                        {"broadwellde", "bdw_ep"},
                                        {"broadwellx", "bdw_ep"},
                                        {"skylake", "skl"},
                                        {"skylakex", "skx"},
                                        {"cascadelakex", "clx"},
                                        {"icelake", "icl"},
                                        {"tigerlake", "icl"},
                                        {"rocketlake", "icl"},
                                        {"icelakex", "icx"},
                                        {"sapphirerapids", "spr"},
                                        {"emeraldrapids", "spr"},
                                        {"bonnell", "atom"},
                                        {"silvermont", "slm"},
                                        {"knightslanding", "knl"},
                                        {"goldmont", "glm"},
                                        {"snowridgex", "tmt"},
                                        {"k8", "amd64_k8_revg"},
                                        {"zen1", "amd64_fam17h_zen1"},
                                        {"zen2", "amd64_fam17h_zen2"},
                                        {"zen3", "amd64_fam19h_zen3"},
                                        {"zen4", "amd64_fam19h_zen4"}};

/* USR, OS, INT and EN. */
#define CONTROL_BITS UINT64_C(0x530000)

struct comparison {
    const char *cpu_name, *pmu;
    tally_cpu *cpu;
    struct arena arena;
    fact_list differences;
    size_t compared, listed, unlisted;
};

static bool holds_word(const char *list, const char *wanted)
{
    struct text rest = text_of(list), word;
    while (text_split(&rest, ' ', &word))
        if (text_is(word, wanted))
            return true;
    return false;
}

static bool is_listed(const struct comparison *comparison, const char *line[3])
{
    VECTOR_EACH (row, &comparison->differences)
        if (holds_word(row->cells[0], comparison->cpu_name) && !strcmp(row->cells[1], line[0]) &&
            !strcmp(row->cells[2], line[1]) && *row->cells[4])
            return true;
    return false;
}

static const char *format(struct arena *arena, uint64_t config, uint64_t extra)
{
    return arena_format(arena, extra ? "0x%" PRIx64 "/0x%" PRIx64 : "0x%" PRIx64, config, extra);
}

static int compare(const tally_entry *entry, void *context)
{
    struct comparison *comparison = context;
    struct arena *arena = &comparison->arena;
    uint64_t codes[4] = {0};
    pfm_pmu_encode_arg_t theirs = {.codes = codes, .count = COUNT_OF(codes), .size = sizeof theirs};
    tally_encoding ours = {.size = sizeof ours};
    const char *name = arena_format(arena, "%s::%s", comparison->pmu, entry->name);
    if (strcmp(entry->kind, "event") != 0 ||
        pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &theirs) != PFM_SUCCESS)
        return 0;
    assert_int_equal(tally_encode(comparison->cpu, entry->name, &ours, NULL), 0);
    const char *line[] = {entry->name, format(arena, ours.config, ours.config1),
                          format(arena, codes[0] & ~CONTROL_BITS, codes[1])};
    comparison->compared++;
    if (strcmp(line[1], line[2]) == 0)
        return 0;
    if (is_listed(comparison, line))
        comparison->listed++;
    else {
        comparison->unlisted++;
        printf("%s\t%s\t%s\t%s\n", comparison->cpu_name, line[0], line[1], line[2]);
    }
    return 0;
}

TEST(every_shared_event_agrees_or_is_listed_with_evidence)
{
    struct comparison comparison = {0};
    comparison.differences = facts_read(&comparison.arena, "libpfm4-differences.tsv");
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        comparison.cpu_name = models[i][0];
        comparison.pmu = models[i][1];
        comparison.cpu = tally_cpu_open(models[i][0], NULL);
        assert_int_equal(tally_list(comparison.cpu, NULL, compare, &comparison, NULL), 0);
        tally_cpu_close(comparison.cpu);
    }
    print_message("%zu events compared, %zu differ as listed\n", comparison.compared,
                  comparison.listed);
    arena_free(&comparison.arena);
    assert_int_equal(comparison.unlisted, 0);
    assert_true(comparison.compared > 5000);
}

int main(void)
{
    pfm_pmu_info_t haswell = {.size = sizeof haswell};
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    if (pfm_initialize() != PFM_SUCCESS || pfm_get_pmu_info(PFM_PMU_INTEL_HSW, &haswell)) {
        puts("SKIPPED: this build of libpfm4 has no x86 models");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shared_event_agrees_or_is_listed_with_evidence)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pfm_terminate();
    return failures;
}
