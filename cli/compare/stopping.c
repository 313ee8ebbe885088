/*
 * Stopping once a difference shows would find one in any noise, so the rule looks at the width of
 * the intervals and never at where they lie. Stopping the moment they are tight would still favour
 * samples that look quieter than they are. It therefore commits to as many rounds again.
 */
#include "compare/stopping.h"

#include "base/statistics.h"

enum {
    FEWEST_ROUNDS = 3,
    ROUNDS_TO_JUDGE_NOISE = 8
};

/* Simulated counts can repeat so closely that more rounds have nothing to add. */
static const double negligible_looseness = 0.01;

bool stopping_is_due(struct stopping_rule *rule, const struct progress *progress)
{
    if (rule->fixed_rounds)
        return progress->rounds >= rule->fixed_rounds;
    if (progress->rounds < FEWEST_ROUNDS)
        return false;
    if (progress->seconds >= rule->budget_seconds)
        return true;
    if (!rule->last_round && progress->looseness <= negligible_looseness)
        rule->last_round = progress->rounds;
    if (!rule->last_round && progress->rounds >= ROUNDS_TO_JUDGE_NOISE && progress->looseness <= 1)
        rule->last_round = 2 * progress->rounds;
    if (progress->rounds != rule->last_round)
        return false;
    /* Doubling keeps the looks at a gate few, and with them the chances of a fluke. */
    if (progress->has_open_gate)
        rule->last_round *= 2;
    return !progress->has_open_gate;
}

double stopping_share_done(const struct stopping_rule *rule, const struct progress *progress)
{
    double rounds = (double)progress->rounds;
    if (rule->fixed_rounds)
        return rounds / (double)rule->fixed_rounds;
    double of_budget = smaller_of(progress->seconds / rule->budget_seconds, rounds / FEWEST_ROUNDS);
    double of_rounds = rule->last_round ? rounds / (double)rule->last_round : 0;
    return smaller_of(larger_of(of_budget, of_rounds), 1);
}
