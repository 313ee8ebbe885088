/* Uses every part of the library as its first release's manual says. It is built with include/. */
#include "../programs/known_work.h"

#include <string.h>
#include <tally.h>
#include <tally/catalog.h>
#include <tally/direct.h>

/* A struct with bytes after it that the library must not touch. */
#define FENCED(type)                                                                               \
    struct {                                                                                       \
        type inside;                                                                               \
        char fence[64];                                                                            \
    }
#define REQUIRE_FENCE(fenced) REQUIRE(!memcmp((fenced).fence, (char[64]){0}, 64))

static void counters(long rounds)
{
    tally_options options = {.size = sizeof options, .stopped = 1, .strict = 1};
    tally_counters *set =
        tally_open("mem:0x10000000:w:u,two=2*duration_time/duration_time", &options, NULL);
    REQUIRE(set && tally_event_count(set) == 1 && tally_value_count(set) == 2);
    tally_snapshot *before = tally_snapshot_new(set, NULL), *after = tally_snapshot_new(set, NULL);
    REQUIRE(!tally_start(set, NULL));
    work(rounds);
    REQUIRE(!tally_stop(set, NULL) && !tally_snapshot_take(after, NULL));
    uint64_t count;
    REQUIRE(!tally_read(set, &count) && count == (uint64_t)rounds);
    struct {
        tally_value values[2];
        char fence[64];
    } read = {0};
    REQUIRE(!tally_difference(before, after, read.values, 2) && read.values[0].count == count);
    REQUIRE(!strcmp(read.values[1].name, "two") && read.values[1].value == 2);
    REQUIRE(!tally_reset(set, NULL) && !tally_read_values(set, read.values, 1));
    REQUIRE(!read.values[0].count && !tally_reads_in_user_space(set));
    REQUIRE_FENCE(read);
    tally_snapshot_free(before);
    tally_snapshot_free(after);
    tally_close(set);

    FENCED(tally_error) error = {0};
    REQUIRE(!tally_open("page-fualts", NULL, &error.inside) && error.inside.code);
    REQUIRE(strstr(error.inside.message, "page-faults") != NULL);
    REQUIRE_FENCE(error);
}

/* These headers let the compiler make the end a tail call. */
static __attribute__((noinline)) void descend(long rounds, int depth)
{
    TALLY_BEGIN("recursive");
    work(rounds);
    if (depth > 1)
        descend(rounds, depth - 1);
    work(rounds);
    TALLY_END("recursive");
}

static void regions(long rounds)
{
    REQUIRE(!tally_regions_check(NULL));
    TALLY_SCOPE("scope");
    descend(rounds, 5);
    work(rounds);
    descend(rounds, 5);
    tally_region_begin("plain");
    work(rounds);
    tally_region_end("plain");
}

static int count_entry(const tally_entry *entry, void *count)
{
    *(long *)count += *entry->kind && *entry->name && entry->topic && entry->description;
    return 0;
}

static void catalog(long least_entries)
{
    tally_cpu *cpu = tally_cpu_open("haswell", NULL);
    REQUIRE(cpu && !strcmp(tally_cpu_name(cpu), "haswell"));
    FENCED(tally_encoding) encoding = {.inside.size = sizeof encoding.inside};
    REQUIRE(!tally_encode(cpu, "L2_RQSTS.MISS:u", &encoding.inside, NULL));
    REQUIRE(encoding.inside.config == 0x3f24 && encoding.inside.exclude_kernel);
    REQUIRE(!strcmp(encoding.inside.pmu, "cpu") && !strcmp(encoding.inside.name, "L2_RQSTS.MISS"));
    REQUIRE(!tally_encode_part(cpu, "L2_RQSTS.MISS", 0, &encoding.inside, NULL));
    REQUIRE_FENCE(encoding);
    char name[64];
    REQUIRE(!tally_decode(cpu, 0x3f24, 0, name, sizeof name, NULL));
    REQUIRE(!strcmp(name, "L2_RQSTS.MISS"));
    long events = 0, cpus = 0;
    REQUIRE(!tally_list(cpu, "L2", count_entry, &events, NULL) && events >= least_entries);
    REQUIRE(!tally_list_cpus(count_entry, &cpus, NULL) && cpus >= least_entries);
    tally_cpu_close(cpu);
}

static void direct(long preset)
{
    uint64_t value = 0;
    tally_direct *cpu = tally_direct_open("L2_RQSTS.MISS:counter=3", 0, NULL);
    REQUIRE(cpu && tally_direct_count(cpu) == 1 && tally_direct_width(cpu, 0) == 48);
    REQUIRE(!strcmp(tally_direct_counter(cpu, 0), "pmc3"));
    REQUIRE(!tally_direct_clear(cpu, 0, NULL) && !tally_direct_preset(cpu, 0, preset, NULL));
    REQUIRE(!tally_direct_start(cpu, TALLY_DIRECT_ALL, NULL));
    REQUIRE(!system("poke 0 0xe0003f24 3")); /* NOLINT(cert-env33-c): three events happen */
    REQUIRE(!tally_direct_stop(cpu, 0, NULL) && !tally_direct_read(cpu, 0, &value, NULL));
    REQUIRE(tally_direct_difference(cpu, 0, preset, value) == 3);
    tally_direct_restore_all();
    tally_direct_close(cpu, NULL);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"counters", counters},
                                        {"regions", regions},
                                        {"catalog", catalog},
                                        {"direct", direct},
                                        {NULL, NULL}};
    return run_mode(modes, argc, argv);
}
