/*
 * direct_calls CPU EVENTS STEP...: makes the calls of tally/direct.h, and prints a line for each
 * read or failure. A step is VERB[:INDEX[:VALUE]], or !COMMAND for the shell.
 */
#include "tally/direct.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int call(tally_direct *direct, const char *verb, size_t index, uint64_t value,
                tally_error *error)
{
    if (strcmp(verb, "start") == 0)
        return tally_direct_start(direct, index, error);
    if (strcmp(verb, "stop") == 0)
        return tally_direct_stop(direct, index, error);
    if (strcmp(verb, "clear") == 0)
        return tally_direct_clear(direct, index, error);
    if (strcmp(verb, "preset") == 0)
        return tally_direct_preset(direct, index, value, error);
    if (strcmp(verb, "exit") == 0)
        exit(0);
    uint64_t count = 0;
    if (tally_direct_read(direct, index, &count, error))
        return -1;
    if (strcmp(verb, "since") == 0)
        count = tally_direct_difference(direct, index, value, count);
    printf("%s=%" PRIu64 "\n", tally_direct_counter(direct, index), count);
    return 0;
}

int main(int argc, char **argv)
{
    tally_error error = {.message = "usage: direct_calls CPU EVENTS STEP..."};
    tally_direct *direct =
        argc < 3 ? NULL : tally_direct_open(argv[2], (int)strtol(argv[1], NULL, 10), &error);
    if (!direct) {
        puts(error.message);
        return 1;
    }
    for (int i = 3; i < argc; i++) {
        fflush(stdout);
        if (argv[i][0] == '!') {
            if (system(argv[i] + 1)) /* NOLINT(cert-env33-c): running it is the point */
                puts("the command failed");
            continue;
        }
        char *rest = argv[i], *verb = strsep(&rest, ":"), *index = strsep(&rest, ":");
        if (call(direct, verb, index ? strtoul(index, NULL, 0) : TALLY_DIRECT_ALL,
                 rest ? strtoull(rest, NULL, 0) : 0, &error))
            puts(error.message);
    }
    return tally_direct_close(direct, NULL) != 0;
}
