/*
 * Callgrind's format, for callgrind_annotate and KCachegrind. As in Callgrind's own files, inlined
 * code belongs to the function that holds it, at the lines of its own source file.
 */
#include "write/profile/writers.h"

#include <inttypes.h>

#define NO_FILE "???"

/* A line of a function, or its calls of another function. */
struct cost_line {
    uint32_t function, callee; /* NO_ITEM for the line's own cost */
    struct source_line line;
    uint64_t calls;
    double *costs; /* one for each event */
};

struct callgrind_writer {
    const struct profile *profile;
    struct buffer *out;
    struct arena arena;
    VECTOR(struct cost_line) lines;
    struct map line_index, objects, files;
    bool *is_named;    /* for each function */
    size_t *last_line; /* for each location, from 1; most of its look-ups repeat the one before */
};

static struct cost_line *cost_line_at(struct callgrind_writer *writer, uint32_t location,
                                      uint32_t callee)
{
    const struct profile *profile = writer->profile;
    size_t *last = &writer->last_line[location];
    if (*last && writer->lines.items[*last - 1].callee == callee)
        return &writer->lines.items[*last - 1];
    struct cost_line line = {outermost_at(profile, location)->function, callee,
                             profile->locations.items[location].line, 0, NULL};
    const char *file = line.line.file ? line.line.file : "";
    const uint64_t key[] = {(uint64_t)line.function << 32 | callee, line.line.number,
                            hash_bytes(file, strlen(file), false)};
    struct map_entry *entry = map_add(&writer->line_index, &writer->arena, key, sizeof key);
    if (entry->index == NO_INDEX) {
        entry->index = writer->lines.count;
        line.costs = ARENA_NEW(&writer->arena, double, profile->events.count);
        VECTOR_PUSH(&writer->arena, &writer->lines, line);
    }
    *last = entry->index + 1;
    return &writer->lines.items[entry->index];
}

/* For each node, whether its function is also further out on its stack. Goes depth first. */
static const bool *find_recursions(struct callgrind_writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct stack_node *nodes = profile->nodes.items;
    uint32_t count = (uint32_t)profile->nodes.count;
    uint32_t *next_child = ARENA_NEW(&writer->arena, uint32_t, count); /* 0 for none */
    uint32_t *next_sibling = ARENA_NEW(&writer->arena, uint32_t, count);
    uint32_t *depths = ARENA_NEW(&writer->arena, uint32_t, profile->functions.count);
    bool *recurses = ARENA_NEW(&writer->arena, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        if (nodes[i].parent == NO_ITEM)
            continue;
        next_sibling[i] = next_child[nodes[i].parent];
        next_child[nodes[i].parent] = i;
    }
    for (uint32_t root = 0; root < count; root++) {
        for (uint32_t at = nodes[root].parent == NO_ITEM ? root : NO_ITEM; at != NO_ITEM;) {
            uint32_t child = next_child[at];
            if (child) {
                next_child[at] = next_sibling[child];
                recurses[child] = depths[outermost_at(profile, nodes[child].location)->function]++;
            } else if (at != root) {
                depths[outermost_at(profile, nodes[at].location)->function]--;
            }
            at = child ? child : nodes[at].parent;
        }
    }
    return recurses;
}

/* Children come after their parents, so one pass backwards gives each node its inclusive costs. */
static void sum_lines(struct callgrind_writer *writer)
{
    const struct profile *profile = writer->profile;
    size_t events = profile->events.count;
    double *costs = ARENA_NEW(&writer->arena, double, profile->nodes.count *events);
    uint64_t *samples = ARENA_NEW(&writer->arena, uint64_t, profile->nodes.count);
    const bool *recurses = find_recursions(writer);
    VECTOR_EACH (sum, &profile->samples.all) {
        uint32_t location = profile->nodes.items[sum->key.node].location;
        cost_line_at(writer, location, NO_ITEM)->costs[sum->key.event] += sum->amount.weight;
        costs[sum->key.node * events + sum->key.event] += sum->amount.weight;
        samples[sum->key.node] += sum->amount.samples;
    }
    for (size_t i = profile->nodes.count; i-- > 0;) {
        const struct stack_node *node = &profile->nodes.items[i];
        uint64_t calls = profile->node_calls.count ? profile->node_calls.items[i] : samples[i];
        if (node->parent == NO_ITEM || (!samples[i] && !calls) ||
            function_at(profile, profile->nodes.items[node->parent].location)->kind == CODE_PROCESS)
            continue;
        struct cost_line *call = cost_line_at(writer, profile->nodes.items[node->parent].location,
                                              outermost_at(profile, node->location)->function);
        call->calls += calls;
        samples[node->parent] += samples[i];
        for (size_t event = 0; event < events; event++) {
            /* Readers add up the calls of a function, and the outer one has these costs already. */
            call->costs[event] += recurses[i] ? 0 : costs[i * events + event];
            costs[node->parent * events + event] += costs[i * events + event];
        }
    }
}

/* The format has no escapes. */
static void add_text(struct buffer *out, const char *text, char blank)
{
    for (; *text; text++)
        buffer_add_text(out, (struct text){(unsigned char)*text <= ' ' ? &blank : text, 1});
}

/* A name is given once, and after that by its number. */
static void add_name(struct buffer *out, const char *key, size_t number, const char *new_name)
{
    buffer_format(out, "%s=(%zu)%s", key, number, new_name ? " " : "");
    add_text(out, new_name ? new_name : "", ' ');
    buffer_add(out, "\n");
}

static void add_path(struct callgrind_writer *writer, const char *key, struct map *known,
                     const char *path)
{
    path = path && *path ? path : NO_FILE;
    struct map_entry *entry = map_add(known, &writer->arena, path, strlen(path));
    bool is_new = entry->index == NO_INDEX;
    entry->index = is_new ? known->count : entry->index;
    add_name(writer->out, key, entry->index, is_new ? path : NULL);
}

static bool is_same_file(const char *left, const char *right)
{
    return strcmp(left ? left : NO_FILE, right ? right : NO_FILE) == 0;
}

static void add_function(struct callgrind_writer *writer, const char *key, uint32_t index)
{
    const char *name = writer->profile->functions.items[index].name;
    add_name(writer->out, key, (size_t)index + 1,
             writer->is_named[index] ? NULL
             : *name                 ? name
                                     : NO_FILE);
    writer->is_named[index] = true;
}

static void add_costs(struct buffer *out, const double *costs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_format(out, " %.0f", costs[i]);
    buffer_add(out, "\n");
}

static void add_line(struct callgrind_writer *writer, const struct cost_line *line)
{
    const struct profile *profile = writer->profile;
    const struct function *function = &profile->functions.items[line->function];
    const char *file = line->line.file ? line->line.file : function->definition.file;
    add_path(writer, "ob", &writer->objects, function->path);
    add_path(writer, "fl", &writer->files, function->definition.file);
    add_function(writer, "fn", line->function);
    if (!is_same_file(file, function->definition.file))
        add_path(writer, "fi", &writer->files, file);
    if (line->callee != NO_ITEM) {
        const struct function *callee = &profile->functions.items[line->callee];
        add_path(writer, "cob", &writer->objects, callee->path);
        if (!is_same_file(file, callee->definition.file))
            add_path(writer, "cfi", &writer->files, callee->definition.file);
        add_function(writer, "cfn", line->callee);
        /* Readers take the costs of 0 calls, as in a forked child, for the caller's own. */
        buffer_format(writer->out, "calls=%" PRIu64 " %" PRIu32 "\n", line->calls ? line->calls : 1,
                      callee->definition.number);
    }
    buffer_format(writer->out, "%" PRIu32, line->line.number);
    add_costs(writer->out, line->costs, profile->events.count);
}

void profile_write_callgrind(const struct profile *profile, struct output *output)
{
    struct buffer *out = &output->pending;
    struct callgrind_writer writer = {.profile = profile, .out = out};
    double *totals = ARENA_NEW(&writer.arena, double, profile->events.count);
    writer.last_line = ARENA_NEW(&writer.arena, size_t, profile->locations.count);
    writer.is_named = ARENA_NEW(&writer.arena, bool, profile->functions.count);
    buffer_add(out, "# callgrind format\nversion: 1\ncreator: tally " TALLY_RELEASE "\ncmd: ");
    add_text(out, profile->result->subject, ' ');
    if (!profile->node_calls.count)
        buffer_add(out, "\ndesc: Note: Costs are estimates, and calls are numbers of samples.");
    VECTOR_EACH (note, &profile->result->notes) {
        buffer_add(out, "\ndesc: Note: ");
        add_text(out, *note, ' ');
    }
    buffer_add(out, "\npositions: line\nevents:");
    for (size_t i = 0; i < profile->events.count; i++) {
        totals[i] = profile->events.items[i].amount.weight;
        buffer_add(out, " ");
        add_text(out, profile->events.items[i].name, '_');
    }
    buffer_add(out, "\nsummary:");
    add_costs(out, totals, profile->events.count);
    sum_lines(&writer);
    VECTOR_EACH (line, &writer.lines)
        add_line(&writer, line);
    buffer_add(out, "totals:");
    add_costs(out, totals, profile->events.count);
    arena_free(&writer.arena);
}
