/* Counts a piece of code from inside the program. Run it as it is, or give it other events. */
#include <tally.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SIZE = 16 << 20,
    ROOM = 16
};

int main(int argc, char **argv)
{
    tally_error error;
    tally_counters *counters = tally_open(argc > 1 ? argv[1] : "page-faults", NULL, &error);
    if (!counters) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    volatile char *memory = malloc(SIZE);
    uint64_t before[ROOM], after[ROOM];
    int exact = memory && tally_event_count(counters) <= ROOM && !tally_read(counters, before);
    for (size_t i = 0; exact && i < SIZE; i += 64)
        memory[i] = 1;
    exact = exact && !tally_read(counters, after);

    for (size_t i = 0; exact && i < tally_event_count(counters); i++)
        printf("%" PRIu64 "\n", after[i] - before[i]);
    if (!exact)
        fputs("some events have no exact count; the example 'metrics' says why\n", stderr);
    free((void *)memory);
    tally_close(counters);
    return !exact;
}
