/*
 * random_markers SEED EPISODES ROUNDS: random calls of regions, which nest, recurse, overlap, are
 * abandoned, start threads and fork. A unit of work is ROUNDS rounds. As each thread ends, it
 * prints what its regions should show, in units: "NAME CALLS TOTAL LEAST MOST UNPAIRED".
 */
#include "known_work.h"
#include "tally.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REGIONS = 3,
    MOST_CALLS = 16,
    MOST_GENERATIONS = 2
};

struct call {
    int region;
    int ended_at; /* in markers; 0 if it never ended */
    int work_before, work_after;
};

/* What one thread has done. */
struct history {
    unsigned seed;
    int generation, markers, work, call_count, stray_ends[REGIONS];
    struct call calls[MOST_CALLS];
    jmp_buf *handler;
    bool is_process;
};

static long rounds;
static char names[REGIONS][32];
static tally_site sites[REGIONS];

static int pick(struct history *history, int choices)
{
    return rand_r(&history->seed) % choices;
}

static bool is_inside_another(const struct history *history, const struct call *call)
{
    for (const struct call *other = history->calls; other < call; other++)
        if (other->region == call->region && other->ended_at > call->ended_at)
            return true;
    return false;
}

static int unended(const struct history *history, int region)
{
    int count = 0;
    for (int i = 0; i < history->call_count; i++)
        count += history->calls[i].region == region && !history->calls[i].ended_at;
    return count;
}

static void print_expected(const struct history *history)
{
    for (int region = 0; region < REGIONS; region++) {
        int calls = 0, total = 0, least = INT32_MAX, most = 0;
        for (int i = 0; i < history->call_count; i++) {
            const struct call *call = &history->calls[i];
            if (call->region != region || !call->ended_at)
                continue;
            calls++;
            if (is_inside_another(history, call))
                continue;
            int units = call->work_after - call->work_before;
            total += units;
            least = units < least ? units : least;
            most = units > most ? units : most;
        }
        dprintf(STDOUT_FILENO, "%s %d %d %d %d %d\n", names[region], calls, total, least, most,
                unended(history, region) + history->stray_ends[region]);
    }
}

static _Noreturn void finish(struct history *history)
{
    print_expected(history);
    if (!history->is_process)
        pthread_exit(NULL);
    _exit(0);
}

static inline __attribute__((always_inline)) void mark(struct history *history, int region,
                                                       bool is_end)
{
    history->markers++;
    if (pick(history, 2))
        tally_site_mark(&sites[region], is_end);
    else
        (is_end ? tally_region_end : tally_region_begin)(names[region]);
    __asm__ volatile("");
}

static void run_function(struct history *history);

static void *run_thread(void *history)
{
    while (pick(history, 4))
        run_function(history);
    finish(history);
}

static void start_thread(struct history *parent, bool is_process)
{
    struct history history = {.seed = (unsigned)rand_r(&parent->seed),
                              .generation = parent->generation + 1,
                              .is_process = is_process};
    pthread_t thread;
    int status;
    if (!is_process)
        REQUIRE(!pthread_create(&thread, NULL, run_thread, &history) &&
                !pthread_join(thread, NULL));
    else if (fork() == 0)
        run_thread(&history);
    else
        REQUIRE(wait(&status) > 0 && status == 0);
}

static __attribute__((noinline)) void run_and_catch(struct history *history)
{
    jmp_buf handler, *outer = history->handler;
    history->handler = &handler;
    if (!setjmp(handler))
        run_function(history);
    history->handler = outer;
}

static void take_step(struct history *history)
{
    int choice = pick(history, 40), region = pick(history, REGIONS);
    if (choice < 16) {
        work(rounds);
        history->work++;
    } else if (choice < 28) {
        run_function(history);
    } else if (choice < 33) {
        run_and_catch(history);
    } else if (choice < 36 && history->handler) {
        longjmp(*history->handler, 1);
    } else if (choice == 36 && history->generation > 1) {
        finish(history);
    } else if (choice == 37 && !history->is_process && !unended(history, region)) {
        mark(history, region, true);
        history->stray_ends[region]++;
    } else if (choice > 37 && history->generation <= MOST_GENERATIONS) {
        start_thread(history, choice == 38);
    }
}

/* Begins one or two regions, and ends them in either order, or leaves one out. */
static __attribute__((noinline)) void run_function(struct history *history)
{
    int count = 1 + pick(history, 2), first = pick(history, REGIONS), turn = pick(history, 2);
    struct call *own[2];
    for (int i = 0; i < count; i++) {
        if (history->call_count == MOST_CALLS) {
            count = i;
            break;
        }
        own[i] = &history->calls[history->call_count++];
        *own[i] = (struct call){(first + i) % REGIONS, 0, history->work, 0};
        mark(history, own[i]->region, false);
        take_step(history);
    }
    for (int i = 0; i < count; i++) {
        struct call *call = own[(i + turn) % count];
        take_step(history);
        if (!pick(history, 12))
            continue;
        mark(history, call->region, true);
        call->ended_at = history->markers;
        call->work_after = history->work;
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4 && !tally_regions_check(NULL));
    map_watched();
    struct history top = {.seed = (unsigned)strtol(argv[1], NULL, 10)};
    rounds = strtol(argv[3], NULL, 10);
    for (long episode = strtol(argv[2], NULL, 10); episode--;) {
        for (int region = 0; region < REGIONS; region++) {
            snprintf(names[region], sizeof names[region], "%ld%c", episode, "aAb"[region]);
            sites[region] = (tally_site){names[region], 0};
        }
        start_thread(&top, false);
    }
    return 0;
}
