/*
 * counting MODE COUNT: counts known work with the events of $EVENTS, and prints "NAME NUMBER" lines
 * about the first of them. With $KERNEL_READS set, it reads nothing in user space.
 */
#include "known_work.h"
#include "tally.h"

#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_VALUES = 32
};

static tally_counters *open_with(tally_options options)
{
    tally_error error;
    options.size = sizeof options;
    options.kernel_reads = getenv("KERNEL_READS") != NULL;
    tally_counters *counters = tally_open(getenv("EVENTS"), &options, &error);
    if (!counters) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return counters;
}

static tally_counters *open_running(void)
{
    return open_with((tally_options){0});
}

static void say(const char *name, uint64_t number)
{
    printf("%s %" PRIu64 "\n", name, number);
    fflush(stdout);
}

static uint64_t read_first(tally_counters *counters)
{
    uint64_t counts[MOST_VALUES];
    REQUIRE(tally_read(counters, counts) == 0);
    return counts[0];
}

static uint64_t read_from_kernel(tally_counters *counters)
{
    tally_value value;
    REQUIRE(tally_read_values(counters, &value, 1) == 0);
    return value.count;
}

static __attribute__((noinline)) uint64_t count_work(tally_counters *counters, long rounds)
{
    uint64_t before[MOST_VALUES], after[MOST_VALUES];
    int status = tally_read(counters, before);
    work(rounds);
    REQUIRE((tally_read(counters, after) | status) == 0);
    return after[0] - before[0];
}

/* The difference of two sizes leaves out the reads themselves. */
static uint64_t count_exactly(tally_counters *counters, long rounds)
{
    return count_work(counters, rounds + 1) - count_work(counters, 1);
}

static void plain(long rounds)
{
    tally_counters *counters = open_running();
    say("work", count_exactly(counters, rounds));
    say("user-space", tally_reads_in_user_space(counters));
    tally_close(counters);
}

static void controls(long rounds)
{
    tally_counters *counters = open_with((tally_options){.stopped = 1});
    work(rounds);
    say("unstarted", read_first(counters));
    REQUIRE(!tally_start(counters, NULL));
    work(rounds);
    REQUIRE(!tally_stop(counters, NULL));
    work(rounds);
    say("once", read_first(counters));
    REQUIRE(!tally_start(counters, NULL));
    work(rounds);
    say("twice", read_first(counters));
    REQUIRE(!tally_reset(counters, NULL));
    work(rounds);
    say("reset", read_first(counters));
    say("user-space", tally_reads_in_user_space(counters));
    tally_close(counters);
}

/* Each read must lie between the kernel's, however often the thread is switched out. */
static void agrees(long rounds)
{
    tally_counters *counters = open_running();
    uint64_t widest = 0;
    for (int step = 0; step < 100; step++) {
        work(rounds);
        if (step % 2)
            usleep(100);
        uint64_t early = read_first(counters);
        uint64_t kernel = read_from_kernel(counters);
        uint64_t late = read_first(counters);
        REQUIRE(early <= kernel && kernel <= late);
        widest = late - early > widest ? late - early : widest;
    }
    say("total", read_first(counters));
    say("widest", widest);
    say("user-space", tally_reads_in_user_space(counters));
}

static void *read_for_owner(void *counters)
{
    tally_counters *own = open_running();
    work(100);
    say("other-thread", read_first(counters));
    say("user-space", tally_reads_in_user_space(counters));
    tally_close(own);
    return NULL;
}

static void *open_and_work(void *rounds)
{
    tally_counters *counters = open_running();
    work((long)rounds);
    return counters;
}

/* The second thread gets the first one's stack and address. */
static void foreign(long rounds)
{
    pthread_t thread;
    void *counters;
    REQUIRE(!pthread_create(&thread, NULL, open_and_work, (void *)rounds));
    pthread_join(thread, &counters);
    REQUIRE(!pthread_create(&thread, NULL, read_for_owner, counters));
    pthread_join(thread, NULL);
    tally_close(counters);
}

static void forks(long rounds)
{
    pthread_t thread;
    void *others;
    uint64_t counts[MOST_VALUES];
    int status;
    REQUIRE(!pthread_create(&thread, NULL, open_and_work, (void *)1));
    pthread_join(thread, &others);
    tally_counters *counters = open_running();
    work(rounds);
    if (fork() == 0) {
        work(3 * rounds);
        say("child", read_first(counters));
        REQUIRE(tally_read(others, counts) == TALLY_UNAVAILABLE && counts[0] == TALLY_NO_COUNT);
        REQUIRE(!tally_stop(counters, NULL));
        tally_close(counters);
        tally_close(others);
        _exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
    work(rounds);
    say("parent", read_first(counters));
}

/* As "NAME STATUS VALUE COVERAGE-PERCENT [REASON]". */
static void print_values(tally_counters *counters, const tally_value *values)
{
    static const char *const statuses[] = {"counted", "estimated", "simulated", "unavailable"};
    uint64_t counts[MOST_VALUES];
    for (const tally_value *value = values; value < values + tally_value_count(counters); value++)
        printf("%s %s %.2f %.0f %s\n", value->name, statuses[value->status], value->value,
               value->enabled ? 100.0 * (double)value->running / (double)value->enabled : 0,
               value->reason ? value->reason : "");
    say("events", tally_event_count(counters));
    say("read", tally_read(counters, counts));
}

static void totals(long rounds)
{
    tally_value values[MOST_VALUES];
    tally_counters *counters = open_running();
    work(rounds);
    tally_read_values(counters, values, MOST_VALUES);
    print_values(counters, values);
}

/* The work between two snapshots. */
static void values(long rounds)
{
    tally_value values[MOST_VALUES];
    tally_counters *counters = open_running();
    work(rounds);
    tally_snapshot *before = tally_snapshot_new(counters, NULL);
    tally_snapshot *after = tally_snapshot_new(counters, NULL);
    REQUIRE(!tally_snapshot_take(before, NULL));
    work(rounds);
    REQUIRE(!tally_snapshot_take(after, NULL));
    tally_difference(before, after, values, MOST_VALUES);
    print_values(counters, values);
    tally_snapshot_free(before);
    tally_snapshot_free(after);
    tally_close(counters);
}

/* What tally_read gives for the work, as "count0 NUMBER" and so on. */
static void differences(long rounds)
{
    uint64_t before[MOST_VALUES], after[MOST_VALUES];
    tally_counters *counters = open_running();
    int status = tally_read(counters, before);
    work(rounds);
    REQUIRE((tally_read(counters, after) | status) == 0);
    for (size_t i = 0; i < tally_event_count(counters); i++)
        printf("count%zu %" PRIu64 "\n", i, after[i] - before[i]);
    say("user-space", tally_reads_in_user_space(counters));
}

/* The work on CPU 0, and three times as much on CPU 1. */
static void migrates(long rounds)
{
    tally_value values[MOST_VALUES];
    move_to_cpu(0);
    tally_counters *counters = open_running();
    work(rounds);
    move_to_cpu(1);
    work(3 * rounds);
    tally_read_values(counters, values, MOST_VALUES);
    print_values(counters, values);
}

/* The work, once a line of input has come. */
static void waits(long rounds)
{
    tally_value values[MOST_VALUES];
    tally_counters *counters = open_running();
    REQUIRE(getchar() != EOF);
    work(rounds);
    tally_read_values(counters, values, MOST_VALUES);
    print_values(counters, values);
}

static void *share_and_own(void *shared)
{
    tally_counters *own = open_running();
    REQUIRE(count_work(own, 1) > 0);
    read_first(shared);
    read_from_kernel(shared);
    tally_close(own);
    return NULL;
}

/* COUNT threads at once open sets of their own, and read the main thread's. */
static void crowd(long count)
{
    pthread_t threads[64];
    tally_counters *counters = open_running();
    REQUIRE(count <= 64);
    for (long i = 0; i < count; i++)
        REQUIRE(!pthread_create(&threads[i], NULL, share_and_own, counters));
    say("work", count_exactly(counters, count));
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    tally_close(counters);
}

static void misuse(long rounds)
{
    tally_error error;
    struct {
        tally_options known;
        uint64_t newer;
    } options = {{.size = sizeof options}, 1};
    REQUIRE(!tally_open("page-faults", &options.known, &error) && strstr(error.message, "option"));
    REQUIRE(!tally_open("page-faults", &(tally_options){0}, &error) &&
            strstr(error.message, "size"));
    REQUIRE(!tally_open(NULL, NULL, NULL) && !tally_open(" , ", NULL, NULL));
    options.newer = 0;
    options.known.strict = 1;
    REQUIRE(!tally_open("page-faults,user_time", &options.known, NULL));
    tally_counters *counters = tally_open(getenv("EVENTS"), &options.known, NULL);
    REQUIRE(counters != NULL);

    tally_value values[2] = {[1].name = "untouched"};
    tally_snapshot *early = tally_snapshot_new(counters, NULL);
    work(rounds);
    tally_snapshot *late = tally_snapshot_new(counters, NULL);
    REQUIRE(tally_difference(late, early, values, 1) == TALLY_UNAVAILABLE);
    REQUIRE(!tally_reset(counters, NULL) && !tally_snapshot_take(late, NULL));
    REQUIRE(tally_difference(early, late, values, 1) == TALLY_UNAVAILABLE);
    REQUIRE(strstr(values[0].reason, "reset") && strcmp(values[1].name, "untouched") == 0);
    tally_snapshot_free(early);
    tally_snapshot_free(late);
    tally_close(counters);
    tally_close(NULL);
}

static void execs(long rounds)
{
    count_work(open_running(), rounds);
    execlp("ls", "ls", "-l", "/proc/self/fd", (char *)NULL);
}

int main(int argc, char **argv)
{
    if (getenv("NUMERIC_LOCALE"))
        setlocale(LC_NUMERIC, getenv("NUMERIC_LOCALE"));
    static const struct mode modes[] = {{"plain", plain},
                                        {"totals", totals},
                                        {"crowd", crowd},
                                        {"misuse", misuse},
                                        {"controls", controls},
                                        {"agrees", agrees},
                                        {"foreign", foreign},
                                        {"forks", forks},
                                        {"values", values},
                                        {"execs", execs},
                                        {"differences", differences},
                                        {"migrates", migrates},
                                        {"waits", waits},
                                        {NULL, NULL}};
    return run_mode(modes, argc, argv);
}
