/* marked MODE COUNT: regions around COUNT rounds of known work. */
#include "known_work.h"
#include "tally.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 64,
    CALLS = 10
};

static void plain(long rounds)
{
    work(rounds);
    for (int call = 0; call < CALLS; call++) {
        TALLY_BEGIN("loop");
        work(rounds);
        TALLY_END("loop");
    }
    TALLY_BEGIN("empty");
    TALLY_END("empty");
    for (long size = 1; size <= 3; size++) {
        TALLY_BEGIN("growing");
        work(size * rounds);
        TALLY_END("growing");
    }
}

/* Each outer region holds twice the work of its inner one. */
static void nested(long rounds)
{
    for (int call = 0; call < CALLS; call++) {
        TALLY_BEGIN("outer");
        work(rounds);
        TALLY_BEGIN("inner");
        work(rounds);
        TALLY_END("inner");
        TALLY_END("outer");
    }
    for (int call = 0; call < CALLS; call++) {
        tally_region_begin("outer by name");
        work(rounds);
        tally_region_begin("inner by name");
        work(rounds);
        tally_region_end("inner by name");
        tally_region_end("outer by name");
    }
    TALLY_BEGIN("first");
    work(rounds);
    TALLY_BEGIN("overlapping");
    work(rounds);
    TALLY_END("first");
    TALLY_END("overlapping");
}

/* COUNT empty regions inside one. */
static void crowded(long calls)
{
    TALLY_BEGIN("outer");
    for (long call = 0; call < calls; call++) {
        TALLY_BEGIN("inner");
        TALLY_END("inner");
    }
    TALLY_END("outer");
}

static void descend(long rounds, int depth)
{
    TALLY_SCOPE("recursive");
    work(rounds);
    if (depth > 1)
        descend(rounds, depth - 1);
}

static void recursive(long rounds)
{
    descend(rounds, CALLS);
}

static __attribute__((noinline)) void descend_in(const char *name, long depth, bool ends_last)
{
    TALLY_BEGIN(name);
    work(1);
    if (depth > 1)
        descend_in(name, depth - 1, ends_last);
    else if (!ends_last)
        return;
    TALLY_END(name);
}

/* Recursions of COUNT calls that end. */
static void deep(long calls)
{
    for (long call = 0; call < calls; call++)
        descend_in("after abandoned", 1, false);
    descend_in("after abandoned", calls, true);
    descend_in("inner abandoned", calls + 1, false);
    descend_in("recursive", calls, true);
}

static inline void in_region(const char *name, long rounds)
{
    TALLY_BEGIN(name);
    work(rounds);
    TALLY_END(name);
}

static void computed(long rounds)
{
    char name[400];
    for (int i = 1; i <= 3; i++) {
        snprintf(name, sizeof name, "step %d", i);
        in_region(name, i * rounds);
    }
    in_region("inlined once", rounds);
    in_region("inlined twice", 2 * rounds);
    {
        TALLY_SCOPE(strcpy(name, "scope")); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
        name[0] = '!';
        work(rounds);
    }
    in_region("=<b>\"odd\",\n\033[0m\xff", rounds);
    memset(name, 'x', sizeof name - 1);
    name[sizeof name - 1] = '\0';
    memcpy(name + 236, "\u00e9", 2);
    in_region(name, rounds);
    name[sizeof name - 2] = 'y';
    in_region(name, 2 * rounds);
    tally_region_begin(NULL);
    tally_region_end(NULL);
}

static void many_names(long count)
{
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%ld", i);
        in_region(name, 1);
    }
}

static void unmatched(long rounds)
{
    TALLY_END("never begun");
    TALLY_BEGIN("never ended");
    in_region("whole", rounds);
    TALLY_END("whole");
}

static pthread_barrier_t gate;

static void *worker(void *rounds)
{
    TALLY_SCOPE("worker");
    work((long)rounds);
    return NULL;
}

static void *worker_in_team(void *rounds)
{
    for (int call = 0; call < CALLS; call++) {
        TALLY_BEGIN("team");
        worker(rounds);
        tally_region_begin("by name");
        work((long)rounds);
        tally_region_end("by name");
        TALLY_END("team");
    }
    pthread_barrier_wait(&gate);
    return NULL;
}

static void threads(long rounds)
{
    pthread_t team[THREADS];
    pthread_barrier_init(&gate, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(!pthread_create(&team[i], NULL, worker_in_team, (void *)rounds));
    for (int i = 0; i < THREADS; i++)
        pthread_join(team[i], NULL);
}

/* COUNT threads, one after another. */
static void churn(long count)
{
    while (count--) {
        pthread_t thread;
        REQUIRE(!pthread_create(&thread, NULL, worker, (void *)1));
        pthread_join(thread, NULL);
    }
}

static void forks(long rounds)
{
    worker((void *)rounds);
    TALLY_BEGIN("across");
    pid_t child = fork();
    for (int call = 0; call < (child ? 1 : 2); call++)
        worker((void *)rounds);
    TALLY_END("across");
    if (!child)
        _exit(0);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void crash(long rounds)
{
    in_region("ended", rounds);
    TALLY_BEGIN("cut short");
    raise(SIGKILL);
}

static void naps(long milliseconds)
{
    TALLY_SCOPE("nap");
    usleep(milliseconds * 1000);
}

static void execs(long rounds)
{
    in_region("before", rounds);
    execlp("ls", "ls", "-l", "/proc/self/fd", (char *)NULL);
}

static void check(long rounds)
{
    tally_error error;
    errno = EDOM;
    in_region("first", rounds);
    REQUIRE(errno == EDOM);
    puts(tally_regions_check(&error) ? error.message : "counting");
}

/* Other events come to want the counters in the middle of a region. */
static void squeezed(long rounds)
{
    in_region("before", rounds);
    TALLY_BEGIN("during");
    work(rounds);
    REQUIRE(tally_open("{r8:u,r40,r41,r42,r43,r44}", NULL, NULL) != NULL);
    work(rounds);
    TALLY_END("during");
    in_region("after", rounds);
}

/* The work on CPU 0, and three times as much on CPU 1. */
static void migrates(long rounds)
{
    move_to_cpu(0);
    TALLY_BEGIN("both");
    in_region("first", rounds);
    move_to_cpu(1);
    in_region("second", 3 * rounds);
    TALLY_END("both");
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"plain", plain},         {"nested", nested},     {"crowded", crowded},
        {"recursive", recursive}, {"computed", computed}, {"many-names", many_names},
        {"unmatched", unmatched}, {"threads", threads},   {"churn", churn},
        {"forks", forks},         {"crash", crash},       {"naps", naps},
        {"execs", execs},         {"deep", deep},         {"migrates", migrates},
        {"check", check},         {"squeezed", squeezed}, {NULL, NULL}};
    return run_mode(modes, argc, argv);
}
