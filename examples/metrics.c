/* Metrics of a sort, from the difference of two snapshots, with the reason for any that is missing.
 */
#include <tally.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 100000,
    ROOM = 64
};

static int compare(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

static void print(const tally_value *value)
{
    if (value->status == TALLY_UNAVAILABLE)
        printf("%-20s unavailable: %s\n", value->name, value->reason);
    else
        printf("%-20s %s%.6g %s\n", value->name, value->status == TALLY_ESTIMATED ? "~" : "",
               value->value, value->unit);
}

int main(int argc, char **argv)
{
    static unsigned numbers[COUNT];
    for (unsigned i = 0; i < COUNT; i++)
        numbers[i] = i * 2654435761U;

    tally_error error;
    const char *names = argc > 1 ? argv[1] : "task-clock,cpus_used,ipc,branch_miss_rate";
    tally_counters *counters = tally_open(names, NULL, &error);
    tally_snapshot *before = counters ? tally_snapshot_new(counters, &error) : NULL;
    qsort(numbers, COUNT, sizeof *numbers, compare);
    tally_snapshot *after = before ? tally_snapshot_new(counters, &error) : NULL;

    if (after) {
        tally_value values[ROOM];
        tally_difference(before, after, values, ROOM);
        for (size_t i = 0; i < tally_value_count(counters) && i < ROOM; i++)
            print(&values[i]);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    int status = after ? 0 : 1;
    tally_snapshot_free(before);
    tally_snapshot_free(after);
    tally_close(counters);
    return status;
}
