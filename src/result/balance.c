/* How evenly a job's work is spread over its ranks and hosts. */
#include "result/result.h"

static void add_row(struct balance *balance, const struct result_row *row)
{
    const struct value *count = &row->counts[balance->event];
    if (!value_known(count))
        return;
    if (!balance->least || count->number < balance->spread.minimum)
        balance->least = row;
    if (!balance->most || count->number > balance->spread.maximum)
        balance->most = row;
    statistics_add(&balance->spread, count->number);
    if (count->status > balance->status)
        balance->status = count->status;
}

static bool is_worth_showing(const struct result *result, const struct balance *balance)
{
    const struct result_event *event = &result->events.items[balance->event];
    return balance->spread.count > 1 && !event->is_copy &&
           !(balance->over == BY_RANK && event->sharing == SHARED_BY_SOCKET);
}

void balance_find(struct result *result)
{
    balance_list all = {0};
    struct map first_of_group = {0};
    VECTOR_EACH (row, &result->rows) {
        const struct result_key *key = &(*row)->key;
        if (!key_has(key, BY_RANK) && !key_has(key, BY_HOST))
            continue;
        struct balance balance = {
            .region = key_has(key, BY_REGION) ? result->labels.items[key->at[BY_REGION]] : NULL,
            .over = key_has(key, BY_RANK) ? BY_RANK : BY_HOST};
        const int64_t group[] = {balance.region ? key->at[BY_REGION] : -1, balance.over};
        struct map_entry *entry = map_add(&first_of_group, result->arena, group, sizeof group);
        result->failed |= !entry;
        if (entry && entry->index == NO_INDEX) {
            entry->index = all.count;
            for (; balance.event < result->events.count; balance.event++)
                RESULT_PUSH(result, &all, balance);
        }
        if (result->failed)
            return;
        for (size_t i = 0; all.items && i < result->events.count; i++)
            add_row(&all.items[entry->index + i], *row);
    }
    size_t shown = 0;
    VECTOR_EACH (balance, &all)
        if (is_worth_showing(result, balance))
            all.items[shown++] = *balance;
    all.count = shown;
    result->findings.balances = all;
}

struct value balance_imbalance(const struct balance *balance)
{
    const struct statistics *spread = &balance->spread;
    return spread->mean > 0
               ? value_number(100 * (spread->maximum / spread->mean - 1), balance->status)
               : value_unavailable(TALLY_CAUSE_UNDEFINED, "every count is 0");
}
