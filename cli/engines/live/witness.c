#include "engines/live/witness.h"

#include "backend/perf/syscall.h"
#include "base/clock.h"

#include <unistd.h>

/* The kernel divides CPU time into user and system time by sampling, so neither is exact. */
#define USER_TIME_SLACK_SECONDS 0.03
#define USER_TIME_SLACK_FACTOR 1.1

int witness_open(int thread, uint64_t config)
{
    struct event_part part = PERF_DUMMY_PART;
    part.config = config;
    struct perf_event_attr attr;
    perf_attr_of(&part, &attr);
    attr.disabled = attr.inherit = attr.enable_on_exec = 1;
    attr.read_format = READ_FORMAT_TIMED_GROUP;
    return perf_open(&attr, (struct target){thread, -1, -1}, -1);
}

bool witness_read(int witness, struct testimony *testimony)
{
    struct {
        uint64_t members, enabled, running, count;
    } words;
    if (witness < 0 || read(witness, &words, sizeof words) != (ssize_t)sizeof words)
        return false;
    *testimony = (struct testimony){words.count, words.enabled};
    return true;
}

/* The share of the command's CPU time that was counted, as far as can be told. */
static double share_seen(const struct testimony *testimony, const struct launch *command)
{
    if (!testimony->faults)
        return 0;
    double seen = seconds_of(testimony->nanoseconds);
    double user = seconds_in(command->usage.ru_utime);
    /* System time proves nothing: a task frees its memory after its counters have gone. */
    if (user <= seen * USER_TIME_SLACK_FACTOR + USER_TIME_SLACK_SECONDS)
        return 1;
    return seen / (user + seconds_in(command->usage.ru_stime));
}

void witness_judge(int witness, const struct launch *command, struct rows *rows,
                   const struct selection *selection, struct result_row *row)
{
    struct testimony testimony;
    double share = witness_read(witness, &testimony) ? share_seen(&testimony, command) : 1;
    if (share >= 1)
        return;
    const measured_list *columns = measurement_columns(rows->measurement);
    for (size_t column = 0; column < columns->count; column++) {
        const struct event *event = &selection->events.items[columns->items[column].event];
        struct value *count = &row->counts[column];
        if (!event->parts.count || event->parts.items[0].kind == PMU_UNCORE || !value_known(count))
            continue;
        if (share <= 0) {
            *count = value_unavailable(
                TALLY_CAUSE_NOT_COUNTED,
                "the kernel saw nothing of the command, as happens to one that is setuid or has "
                "file capabilities; run it as its owner, or count CPUs with -a");
            continue;
        }
        count->coverage = share * (count->status == TALLY_ESTIMATED ? count->coverage : 1);
        count->status = TALLY_ESTIMATED;
        count->has_bounds = false;
        result_note(rows->result,
                    "the kernel hid some of the command, as it does setuid programs, and "
                    "the counts leave that part out; count CPUs with -a to see it all");
    }
}
