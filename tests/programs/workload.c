/*
 * Work with known counts.
 *
 *   workload faults|writes|naps|loop COUNT [THREADS [CHILDREN]]
 *       The main thread and each further task touch COUNT new pages, write COUNT times to address
 *       0x10000000, sleep COUNT times, or run COUNT rounds of a two-instruction loop.
 *   workload held-writes COUNT THREADS
 *       Starts its threads, prints a line, and writes only once a byte or the end of input arrives.
 *   workload late-writes COUNT THREADS
 *       The same, after a first line and byte that hold back the threads' start.
 *   workload shy-faults COUNT
 *       Like faults, after asking the kernel to switch its counters off.
 *   workload hops COUNT TIMES
 *       Runs the loop TIMES times, on CPUs 0 and 1 in turn.
 *   workload births COUNT
 *       COUNT times, prints a line, waits for a byte, and starts a thread that sleeps.
 *   workload churn COUNT
 *       Starts and joins COUNT threads, one after another.
 *   workload phases COUNT USER KERNEL [SEED]
 *       COUNT times, spends USER microseconds in user mode and KERNEL in the kernel. With a seed,
 *       those are only the means.
 *   workload burst COUNT AT LENGTH
 *       Spends COUNT microseconds in the kernel, but for LENGTH in user mode, starting at AT.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WATCHED ((volatile uint64_t *)0x10000000)

enum {
    MOST_THREADS = 4096,
    STACK_BYTES = 256 << 10
};

static long count;
static pthread_barrier_t gate;

static void require(int holds, const char *what)
{
    if (holds)
        return;
    perror(what);
    exit(1);
}

static void *faults(void *unused)
{
    size_t page = (size_t)getpagesize();
    size_t size = (count + 1) * page;
    volatile char *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED, "mmap");
    madvise((void *)pages, size, MADV_NOHUGEPAGE);
    for (long i = 0; i < count; i++)
        pages[i * page] = 1;
    return unused;
}

static void *writes(void *unused)
{
    for (long i = 0; i < count; i++)
        *WATCHED = i;
    return unused;
}

static void *held_writes(void *unused)
{
    pthread_barrier_wait(&gate);
    return writes(unused);
}

static void *naps(void *unused)
{
    for (long i = 0; i < count; i++)
        usleep(1000);
    return unused;
}

static void spin(long rounds)
{
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__x86_64__)
    __asm__ volatile("1: dec %0\n jnz 1b" : "+r"(rounds) : : "cc");
#else
    while (--rounds)
        __asm__ volatile("");
#endif
}

static void *loop(void *unused)
{
    spin(count);
    return unused;
}

static void *faults_with_counters_off(void *unused)
{
    require(!prctl(PR_TASK_PERF_EVENTS_DISABLE), "prctl");
    return faults(unused);
}

static void hop(long times)
{
    for (long i = 0; i < times; i++) {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        CPU_SET(i % 2, &cpus);
        require(!sched_setaffinity(0, sizeof cpus, &cpus), "sched_setaffinity");
        spin(count);
    }
}

static void *nothing(void *unused)
{
    return unused;
}

static void *sleeper(void *unused)
{
    pause();
    return unused;
}

static pthread_t start_thread(void *(*work)(void *))
{
    pthread_attr_t small_stack;
    pthread_t thread;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, STACK_BYTES);
    require(!pthread_create(&thread, &small_stack, work, NULL), "pthread_create");
    return thread;
}

static void await_input(void)
{
    char go = 0;
    require(write(STDOUT_FILENO, "ready\n", 6) > 0 && read(STDIN_FILENO, &go, 1) >= 0, "gate");
}

static void run_tasks(void *(*work)(void *), long threads, long children)
{
    static pthread_t started[MOST_THREADS];
    require(threads <= MOST_THREADS, "too many threads");
    for (long i = 0; i < children; i++)
        if (fork() == 0)
            _exit(work(NULL) != NULL);
    pthread_barrier_init(&gate, NULL, threads + 1);
    for (long i = 0; i < threads; i++)
        started[i] = start_thread(work);
    if (work == held_writes)
        await_input();
    work(NULL);
    for (long i = 0; i < threads; i++)
        pthread_join(started[i], NULL);
    while (wait(NULL) > 0)
        continue;
}

/* By the clock, so that phases can keep step with the kernel's tick. */
static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void stay_in_user_mode(long until)
{
    while (microseconds() < until)
        spin(20000);
}

static void stay_in_kernel(long until)
{
    static int source;
    static char sink[8192];
    if (!source)
        source = open("/dev/urandom", O_RDONLY);
    while (microseconds() < until)
        require(read(source, sink, sizeof sink) > 0, "/dev/urandom");
}

static long around(long mean, unsigned *seed)
{
    return *seed ? rand_r(seed) % (2 * mean + 1) : mean;
}

static void phases(long user, long kernel, unsigned seed)
{
    long until = microseconds();
    for (long i = 0; i < count; i++) {
        stay_in_user_mode(until += around(user, &seed));
        stay_in_kernel(until += around(kernel, &seed));
    }
}

static void burst(long at, long length)
{
    long start = microseconds();
    stay_in_kernel(start + at);
    stay_in_user_mode(start + at + length);
    stay_in_kernel(start + count);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*work)(void *);
    } kinds[] = {{"faults", faults}, {"shy-faults", faults_with_counters_off},
                 {"writes", writes}, {"held-writes", held_writes},
                 {"naps", naps},     {"loop", loop}};
    long numbers[4] = {0};
    for (int i = 0; i < 4 && i + 2 < argc; i++)
        numbers[i] = strtol(argv[i + 2], NULL, 10);
    count = numbers[0];
    const char *kind = argc > 2 ? argv[1] : "";
    require(mmap((void *)WATCHED, 1, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_FIXED, -1, 0) != MAP_FAILED,
            "mmap");
    if (strcmp(kind, "late-writes") == 0) {
        await_input();
        kind = "held-writes";
    }
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kind, kinds[i].name) == 0) {
            run_tasks(kinds[i].work, numbers[1], numbers[2]);
            return 0;
        }
    if (strcmp(kind, "phases") == 0)
        phases(numbers[1], numbers[2], (unsigned)numbers[3]);
    else if (strcmp(kind, "burst") == 0)
        burst(numbers[1], numbers[2]);
    else if (strcmp(kind, "hops") == 0)
        hop(numbers[1]);
    else if (strcmp(kind, "births") == 0)
        for (; count--; start_thread(sleeper))
            await_input();
    else if (strcmp(kind, "churn") == 0)
        while (count--)
            pthread_join(start_thread(nothing), NULL);
    else
        return fputs("usage: workload KIND COUNT [NUMBER]...\n", stderr), 2;
    return 0;
}
