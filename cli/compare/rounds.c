#include "compare/rounds.h"

#include "base/clock.h"
#include "base/file.h"
#include "engines/engines.h"
#include "run/signals.h"

#include <stdio.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 30
};

#define BAR_PERIOD (100 * NANOSECONDS_PER_MILLISECOND)

struct rounds {
    struct comparison *comparison;
    struct run_request request;
    const struct schedule *schedule;
    struct repeated_input input;
    struct drain output, errors;
    bool shows_bar;
    uint64_t bar_shown_at;
};

static void show_bar(struct rounds *rounds, double share, const char *label, uint64_t count)
{
    if (!rounds->shows_bar || clock_nanoseconds() - rounds->bar_shown_at < BAR_PERIOD)
        return;
    char bar[BAR_WIDTH + 1] = {0};
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = (double)i < share * BAR_WIDTH ? '#' : '.';
    fprintf(stderr, "\r[%s] %s %llu\033[K", bar, label, (unsigned long long)count);
    rounds->bar_shown_at = clock_nanoseconds();
}

static void erase_bar(struct rounds *rounds)
{
    if (rounds->shows_bar)
        fputs("\r\033[K", stderr);
    rounds->shows_bar = false;
}

static int run_side(struct rounds *rounds, struct side *side, bool is_kept, tally_error *error)
{
    rounds->errors.tail_length = 0;
    struct arena scratch = {0};
    struct result result = {.arena = &scratch};
    rounds->request.launch.command = side->command;
    int status = job_run(engine_for(&rounds->request), NULL, &rounds->request, &result, error);
    if (!status && result.exit_status)
        status = FAIL(error, ECHILD, "'%s' failed with status %d, so nothing was compared",
                      side->name, result.exit_status);
    drain_empty(&rounds->output);
    drain_empty(&rounds->errors);
    if (signals_interruption()) {
        status = 0;
    } else if (status) {
        erase_bar(rounds);
        file_write_all(STDERR_FILENO,
                       (struct text){rounds->errors.tail, rounds->errors.tail_length});
    } else if (is_kept) {
        side_add_result(side, &result);
    }
    arena_free(&scratch);
    return status;
}

/* Each round starts with the next command, so that none always follows the same one. */
static int run_round(struct rounds *rounds, uint64_t round, bool is_kept, tally_error *error)
{
    size_t count = rounds->comparison->sides.count;
    for (size_t i = 0; i < count && !signals_interruption(); i++) {
        struct side *side = &rounds->comparison->sides.items[(round + i) % count];
        if (side->command.count && run_side(rounds, side, is_kept, error))
            return -1;
    }
    return 0;
}

static void weigh(struct progress *progress, const struct pairing *pairing, double wanted_margin)
{
    if (pairing->obstacle)
        return;
    /* More runs cannot help where a saved result has a single counted value. */
    int single_values =
        (pairing->baseline->samples.count < 2) + (pairing->candidate->samples.count < 2);
    if (single_values > (pairing->baseline->status == TALLY_SIMULATED))
        return;
    double margin = change_margin(&pairing->change);
    if (margin > 0)
        progress->looseness = larger_of(progress->looseness, margin / wanted_margin);
}

/* The gates' figures matter, or else the first: wall time, or under --sim the first event. */
static void assess(const struct rounds *rounds, const struct side *candidate,
                   struct progress *progress)
{
    const struct comparison *comparison = rounds->comparison;
    double precision = rounds->schedule->precision;
    if (!comparison->gates.count && candidate->figures.count) {
        struct pairing first =
            comparison_pair(comparison, candidate, candidate->figures.items->name);
        weigh(progress, &first, precision);
    }
    VECTOR_EACH (gate, &comparison->gates) {
        struct pairing pairing = comparison_pair(comparison, candidate, gate->name);
        weigh(progress, &pairing, gate->percent / 2);
        progress->has_open_gate |= comparison_rule(comparison, candidate, gate).needs_samples;
    }
}

static int run_all(struct rounds *rounds, tally_error *error)
{
    for (uint64_t round = 0; round < rounds->schedule->warm_up_rounds; round++) {
        show_bar(rounds, 0, "warm-up", round + 1);
        if (run_round(rounds, round, false, error))
            return -1;
    }
    struct stopping_rule rule = rounds->schedule->rule;
    rounds->comparison->ends_when_tight = !rule.fixed_rounds;
    struct progress progress = {0};
    uint64_t start = clock_nanoseconds();
    do {
        show_bar(rounds, stopping_share_done(&rule, &progress), "round", progress.rounds + 1);
        if (run_round(rounds, progress.rounds, true, error))
            return -1;
        progress = (struct progress){.rounds = progress.rounds + 1,
                                     .seconds = seconds_of(clock_nanoseconds() - start)};
        CANDIDATES_EACH(candidate, rounds->comparison)
        {
            assess(rounds, candidate, &progress);
        }
    } while (!signals_interruption() && !stopping_is_due(&rule, &progress));
    return 0;
}

int rounds_run(struct comparison *comparison, const struct run_request *request,
               const struct schedule *schedule, tally_error *error)
{
    struct rounds rounds = {.comparison = comparison,
                            .request = *request,
                            .schedule = schedule,
                            .shows_bar = isatty(STDERR_FILENO)};
    rounds.request.launch.input = &rounds.input;
    rounds.request.launch.output = &rounds.output;
    rounds.request.launch.errors = &rounds.errors;
    int status = drain_open(&rounds.output, false, error) | drain_open(&rounds.errors, true, error);
    if (!status)
        status = run_all(&rounds, error);
    erase_bar(&rounds);
    input_close(&rounds.input);
    drain_close(&rounds.output);
    drain_close(&rounds.errors);
    return status;
}
