#include "profile/summary.h"
#include "profile/writers.h"
#include "write/json.h"

static const char *const kind_names[] = {
    [IMAGE_PROGRAM] = "program", [IMAGE_LIBRARY] = "library",
    [IMAGE_KERNEL] = "kernel",   [IMAGE_GENERATED] = "generated",
    [IMAGE_UNKNOWN] = "unknown", [IMAGE_PROCESS] = "process",
    [IMAGE_GAP] = "gap",
};

static json_t *function_to_json(const struct function *function)
{
    return json_pack("{sososs}", "name", json_text(function->name), "module",
                     json_text(function_module(function)), "kind",
                     kind_names[function->image->kind]);
}

static json_t *functions_to_json(const struct profile *profile, const struct summary *summary,
                                 struct amount whole)
{
    json_t *array = json_array();
    VECTOR_EACH (share, &summary->functions) {
        json_t *object = function_to_json(&profile->functions.all.items[share->function]);
        json_object_update_new(object, json_pack("{sfsIsfsI}", "self_percent",
                                                 percent_of(share->self, whole), "self_samples",
                                                 (json_int_t)share->self.samples, "total_percent",
                                                 percent_of(share->total, whole), "total_samples",
                                                 (json_int_t)share->total.samples));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *lines_to_json(const struct profile *profile, const struct summary *summary,
                             struct amount whole)
{
    json_t *array = json_array();
    VECTOR_EACH (share, &summary->lines) {
        const struct location *location = share->location;
        json_array_append_new(
            array, json_pack("{sososo?sfsI}", "function",
                             json_text(profile->functions.all.items[location->function].name),
                             "file", json_text(location->file), "line",
                             location->file ? json_integer(location->line) : NULL, "self_percent",
                             percent_of(share->self, whole), "self_samples",
                             (json_int_t)share->self.samples));
    }
    return array;
}

/* By column, which is a quarter of the size of an object for each node. */
static json_t *tree_to_json(const struct profile *profile, size_t event)
{
    struct arena scratch = {0};
    call_tree tree = call_tree_of(profile, event, &scratch);
    const size_t *rank_of_function = profile->summaries[event].rank_of_function;
    json_t *parents = json_array();
    json_t *functions = json_array();
    json_t *samples = json_array();
    json_t *weights = json_array();
    VECTOR_EACH (node, &tree) {
        json_array_append_new(
            parents, json_integer(node->parent == NO_INDEX ? -1 : (json_int_t)node->parent));
        json_array_append_new(functions,
                              json_integer((json_int_t)rank_of_function[node->function]));
        json_array_append_new(samples, json_integer((json_int_t)node->self.samples));
        json_array_append_new(weights, json_integer((json_int_t)node->self.weight));
    }
    arena_free(&scratch);
    return json_pack("{sosososo}", "parent", parents, "function", functions, "samples", samples,
                     "weight", weights);
}

static unsigned precision_of(const struct event *event)
{
    unsigned lowest = event->parts.items[0].precise;
    VECTOR_EACH (part, &event->parts)
        lowest = part->precise < lowest ? part->precise : lowest;
    return lowest;
}

static json_t *event_to_json(const struct profile *profile, size_t event)
{
    const struct sampled_event *sampled = &profile->sampler.events.items[event];
    const struct summary *summary = &profile->summaries[event];
    /* clang-format off */
    return json_pack("{so ss so si sI sI sI sI sf so so* so}",
        "event", json_text(sampled->event->name),
        "status", status_name(TALLY_ESTIMATED),
        "every", json_text(profile->sampler.pace.text),
        "precision", (int)precision_of(sampled->event),
        "samples", (json_int_t)sampled->amount.samples,
        "lost", (json_int_t)sampled->lost,
        "throttled", (json_int_t)sampled->throttled,
        "incomplete_stacks", (json_int_t)summary->incomplete_stacks,
        "margin_percent", margin_percent(sampled),
        "functions", functions_to_json(profile, summary, sampled->amount),
        "lines", profile->with_lines ? lines_to_json(profile, summary, sampled->amount) : NULL,
        "tree", tree_to_json(profile, event));
    /* clang-format on */
}

json_t *profile_to_json(const struct profile *profile)
{
    json_t *events = json_array();
    for (size_t i = 0; i < profile->sampler.events.count; i++)
        json_array_append_new(events, event_to_json(profile, i));
    json_t *by_function = json_array();
    VECTOR_EACH (metrics, &profile->metrics) {
        json_t *object = function_to_json(metrics->function);
        json_object_update_new(object, result_row_to_json(&profile->result, metrics->row));
        json_array_append_new(by_function, object);
    }
    return json_pack("{soso}", "events", events, "metrics_by_function", by_function);
}
