/*
 * open_groups GROUP...: opens each group with perf_event_open, and prints it with the errno of its
 * first refusal, or 0. A group is [CPU@]EVENT,EVENT... and counts that CPU, or else this thread.
 * An event is TYPE:CONFIG[:FLAGS], with the flags u (user mode), D (pinned), s (sampled) and p.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_MEMBERS = 64
};

static struct perf_event_attr parse_event(char *text)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    attr.type = (unsigned)strtoul(text, &text, 0);
    attr.config = strtoull(text + (*text == ':'), &text, 0);
    for (; *text; text++) {
        attr.exclude_kernel |= *text == 'u';
        attr.pinned |= *text == 'D';
        attr.precise_ip += *text == 'p';
        attr.sample_period += *text == 's' ? 1000000 : 0;
    }
    return attr;
}

static int open_group(char *text)
{
    int descriptors[MOST_MEMBERS], count = 0, refusal = 0;
    long cpu = strchr(text, '@') ? strtol(strsep(&text, "@"), NULL, 10) : -1;
    while (text && !refusal && count < MOST_MEMBERS) {
        struct perf_event_attr attr = parse_event(strsep(&text, ","));
        long leader = count ? descriptors[0] : -1;
        long opened = syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0L : -1L, cpu, leader, 0L);
        if (opened < 0)
            refusal = errno;
        else
            descriptors[count++] = (int)opened;
    }
    while (count)
        close(descriptors[--count]);
    return refusal;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        printf("%s ", argv[i]);
        printf("%d\n", open_group(argv[i]));
    }
    return 0;
}
