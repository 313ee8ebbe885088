/* simulated MODE COUNT: work of known size for --sim, which is for x86-64 alone. */
#include "tally.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__

#include <cpuid.h>

enum {
    THREADS = 4,
    PAGE = 4096
};

static long count;
static char **arguments;

/* 2 instructions and 1 branch a turn. */
static void loop(void)
{
    long left = count;
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
}

/* The shape of `a && b`, where b never runs: 5 instructions and 3 branches a turn. */
static void branchy(void)
{
    long left = count;
    __asm__ volatile("1: test %0, %0; jg 2f; cmp $7, %0; jne 2f; nop; 2: jmp 3f; 3: dec %0; jnz 1b"
                     : "+r"(left)
                     :
                     : "cc");
}

/* Two loads that nothing uses, a load, a store, and an update in place: 5 accesses a turn. */
static void accesses(void)
{
    long left = count;
    long cell = 0;
    __asm__ volatile("1: mov %1, %%rax; mov %1, %%rax; mov %0, %%rax;"
                     "add %1, %%rax; mov %0, %1; incq %1; dec %0; jnz 1b"
                     : "+r"(left), "+m"(cell)
                     :
                     : "cc", "rax");
}

/* One instruction, and an access for each byte. */
static void repeat(void)
{
    static char bytes[1 << 20];
    char *next = bytes;
    long left = count;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(left) : "a"(0) : "memory");
}

/* A branch on a random bit, which is mispredicted half of the time. */
static void random_branches(void)
{
    unsigned long state = 1;
    for (long turn = 0; turn < count; turn++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        __asm__ volatile("test %0, %0; js 1f; nop; 1:" : : "r"(state) : "cc");
    }
}

/* 4 loops: before the fork, in the child, and in the parent during and after. */
static void forks(void)
{
    loop();
    pid_t child = fork();
    loop();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    loop();
}

/* 3 loops: before an exec that fails, before one that works, and after it. */
static void execs(void)
{
    loop();
    execl("/no/such/program", "none", (char *)NULL);
    loop();
    execlp(arguments[0], arguments[0], "loop", arguments[2], (char *)NULL);
}

static void *loop_in_region(void *unused)
{
    TALLY_BEGIN("worker");
    loop();
    TALLY_END("worker");
    return unused;
}

static void run_threads(void *(*work)(void *))
{
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

static void threads(void)
{
    run_threads(loop_in_region);
}

/* Threads that shared caches or a predictor would spoil each other's counts here. */
static void *race(void *unused)
{
    TALLY_BEGIN("racer");
    random_branches();
    repeat();
    TALLY_END("racer");
    return unused;
}

static void racing(void)
{
    /* The first marker starts the library, which the threads would race to do. */
    TALLY_BEGIN("start");
    TALLY_END("start");
    run_threads(race);
}

static void regions(void)
{
    loop();
    TALLY_BEGIN("outer");
    for (int call = 0; call < 3; call++) {
        TALLY_BEGIN("inner");
        loop();
        TALLY_END("inner");
    }
    TALLY_END("outer");
    TALLY_BEGIN("empty");
    TALLY_END("empty");
    tally_region_begin("empty by name");
    tally_region_end("empty by name");
    char name[] = "scope";
    TALLY_BEGIN("around a scope");
    {
        TALLY_SCOPE(name);
        name[0] = 0;
    }
    TALLY_END("around a scope");
    TALLY_END("never begun");
    pid_t child = fork();
    loop_in_region(NULL);
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

static void kills_child(void)
{
    int ready[2];
    char byte = 0;
    if (pipe(ready))
        exit(1);
    pid_t child = fork();
    if (child == 0) {
        loop();
        if (write(ready[1], &byte, 1) == 1)
            pause();
        _exit(1);
    }
    if (read(ready[0], &byte, 1) == 1)
        kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void calls(void)
{
    struct timespec now;
    for (long call = 0; call < count; call++) {
        getppid();
        clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

static char source[1 << 20], destination[1 << 20];

static void fill(void)
{
    memset(destination, 1, (size_t)count);
    __asm__ volatile("" : : "r"(destination) : "memory");
}

static void copy(void)
{
    __asm__ volatile("" : : "r"(source) : "memory");
    memcpy(destination, source, (size_t)count);
    __asm__ volatile("" : : "r"(destination) : "memory");
}

static void cpu(void)
{
    unsigned vendor[3], model, unused;
    __cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
    __cpuid(1, model, unused, unused, unused);
    printf("%.12s %x\n", (const char *)vendor, model);
}

static void trap(void)
{
    __builtin_trap();
}

static void *guarded_page;

static void unguard(int signal)
{
    (void)signal;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): a bare system call on Linux */
    mprotect(guarded_page, PAGE, PROT_READ | PROT_WRITE);
}

/* As a garbage collector's write barrier does: the store must run again with the same registers. */
static void resumes_after_fault(void)
{
    guarded_page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, unguard);
    long value = count;
    __asm__ volatile("inc %0; mov %0, (%1); inc %0"
                     : "+&r"(value)
                     : "r"(guarded_page)
                     : "cc", "memory");
    printf("%ld %ld\n", *(long *)guarded_page, value);
}

static void stack(void)
{
    printf("%lu\n", (unsigned long)__builtin_frame_address(0) % PAGE);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"loop", loop},
                 {"branchy", branchy},
                 {"accesses", accesses},
                 {"repeat", repeat},
                 {"random", random_branches},
                 {"fork", forks},
                 {"exec", execs},
                 {"threads", threads},
                 {"regions", regions},
                 {"racing", racing},
                 {"kill", kills_child},
                 {"calls", calls},
                 {"fill", fill},
                 {"copy", copy},
                 {"cpu", cpu},
                 {"trap", trap},
                 {"fault", resumes_after_fault},
                 {"stack", stack}};
    arguments = argv;
    for (size_t i = 0; argc == 3 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0) {
            count = strtol(argv[2], NULL, 10);
            modes[i].run();
            return 0;
        }
    fputs("usage: simulated MODE COUNT\n", stderr);
    return 2;
}

#else

int main(void)
{
    fputs("simulated: its work is in x86-64 instructions\n", stderr);
    return 2;
}

#endif
