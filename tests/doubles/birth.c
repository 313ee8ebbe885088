/*
 * Has a thread born in the middle of an attach. At the first event opened on the process
 * BIRTH_PARENT, it writes a byte to the pipe "gate" and waits for the new thread. BIRTH is "before"
 * or "after" that event opens, so the thread inherits it or not; or "always", for a thread after
 * every such event.
 */
#include "interpose.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The folder of a process's tasks has a link for each. */
static nlink_t task_links(long process)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%ld/task", process);
    return stat(path, &status) ? 0 : status.st_nlink;
}

static void start_thread_in(long process)
{
    nlink_t before = task_links(process);
    FILE *gate = fopen("gate", "we");
    if (!gate || fputc('\n', gate) == EOF || fclose(gate))
        abort();
    while (task_links(process) == before)
        usleep(1000);
}

static long handle_call(long number, const long *words)
{
    static bool born;
    const char *parent = getenv("BIRTH_PARENT"), *moment = getenv("BIRTH");
    bool is_due = !born && parent && moment && number == SYS_perf_event_open &&
                  (int)words[1] == strtol(parent, NULL, 10);
    born |= is_due && strcmp(moment, "always") != 0;
    if (is_due && strcmp(moment, "before") == 0)
        start_thread_in((int)words[1]);
    long result = pass_call_on(number, words);
    if (is_due && strcmp(moment, "before") != 0)
        start_thread_in((int)words[1]);
    return result;
}
