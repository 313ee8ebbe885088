/*
 * catalog_bench tally|libpfm LIBRARY CPU ROUNDS NAME...
 *
 * Loads a library, opens a CPU and encodes the names. Prints CPU time in nanoseconds: up to the
 * first encoding; for each name in the first round; for each in the best round; and the first
 * again, without the loading. With 0 rounds it prints the names that the library takes.
 */
#include "tally/catalog.h"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static tally_cpu *cpu;
static __typeof__(tally_encode) *tally_call;
static __typeof__(pfm_get_os_event_encoding) *pfm_call;

#define LOAD(library, name, pointer)                                                               \
    memcpy(&(pointer), &(void *){dlsym((library), #name)}, sizeof(pointer))

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static bool start_tally(void *library, const char *name)
{
    __typeof__(tally_cpu_open) *open;
    LOAD(library, tally_cpu_open, open);
    LOAD(library, tally_encode, tally_call);
    cpu = open(name, NULL);
    return cpu;
}

static bool start_libpfm(void *library, const char *name)
{
    __typeof__(pfm_initialize) *initialize;
    LOAD(library, pfm_initialize, initialize);
    LOAD(library, pfm_get_os_event_encoding, pfm_call);
    return !setenv("LIBPFM_FORCE_PMU", name, 1) && initialize() == PFM_SUCCESS;
}

static bool encode(const char *name)
{
    if (cpu) {
        tally_encoding encoding;
        encoding.size = sizeof encoding;
        return !tally_call(cpu, name, &encoding, NULL);
    }
    uint64_t codes[4];
    pfm_pmu_encode_arg_t encoding = {.codes = codes, .count = 4, .size = sizeof encoding};
    return pfm_call(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding) == PFM_SUCCESS;
}

static double time_round(char **names, int count)
{
    double start = now();
    for (int i = 0; i < count; i++)
        if (!encode(names[i]))
            exit(1);
    return (now() - start) / count;
}

int main(int argc, char **argv)
{
    if (argc < 6)
        return 2;
    long rounds = strtol(argv[4], NULL, 10);
    double start = now();
    void *library = dlopen(argv[2], RTLD_LAZY);
    double loading = now() - start;
    if (!library || !(strcmp(argv[1], "tally") == 0 ? start_tally : start_libpfm)(library, argv[3]))
        return 1;
    for (int i = 5; !rounds && i < argc; i++)
        if (encode(argv[i]))
            puts(argv[i]);
    if (!rounds)
        return 0;
    if (!encode(argv[5]))
        return 1;
    double opening = now() - start, first = time_round(argv + 5, argc - 5), best = first;
    for (long round = 1; round < rounds; round++) {
        double each = time_round(argv + 5, argc - 5);
        best = each < best ? each : best;
    }
    printf("%.0f %.1f %.1f %.0f\n", opening, first, best, opening - loading);
    return 0;
}
