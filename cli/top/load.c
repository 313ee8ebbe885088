#include "top/load.h"

#include "base/file.h"

enum {
    STAT_LIMIT = 16 << 20,
    IDLE_FIELD = 3,
    WAIT_FIELD = 4,
    STOLEN_FIELD = 7 /* the fields after it repeat parts of the first two */
};

static struct cpu_ticks parse_ticks(struct text fields)
{
    struct cpu_ticks ticks = {0};
    struct text field;
    uint64_t number = 0;
    for (int i = 0; i <= STOLEN_FIELD && text_split(&fields, ' ', &field); i++) {
        if (!text_to_unsigned(field, &number))
            break;
        ticks.all += number;
        if (i != IDLE_FIELD && i != WAIT_FIELD && i != STOLEN_FIELD)
            ticks.busy += number;
    }
    return ticks;
}

void load_sample(struct load *load)
{
    arena_free(&load->earlier.arena);
    load->earlier = load->later;
    load->later = (struct load_sample){0};

    struct load_sample *sample = &load->later;
    struct text rest, line, name;
    uint64_t cpu = 0;
    if (file_read(&sample->arena, "/proc/stat", STAT_LIMIT, &rest))
        return;
    while (text_split(&rest, '\n', &line) && text_take_prefix(&line, "cpu"))
        if (text_split(&line, ' ', &name) && text_to_unsigned(name, &cpu)) {
            VECTOR_PUSH(&sample->arena, &sample->cpus, (int)cpu);
            VECTOR_PUSH(&sample->arena, &sample->ticks, parse_ticks(line));
        }
}

bool load_cpus_changed(const struct load *load)
{
    const id_list *earlier = &load->earlier.cpus, *later = &load->later.cpus;
    return earlier->count && later->count &&
           (earlier->count != later->count ||
            memcmp(earlier->items, later->items, later->count * sizeof *later->items) != 0);
}

bool load_add_ticks(const struct load *load, int cpu, struct cpu_ticks *sum)
{
    size_t before = id_list_find(&load->earlier.cpus, cpu);
    size_t after = id_list_find(&load->later.cpus, cpu);
    if (before == NO_INDEX || after == NO_INDEX)
        return false;
    struct cpu_ticks earlier = load->earlier.ticks.items[before];
    struct cpu_ticks later = load->later.ticks.items[after];
    /* The kernel's time in I/O wait can step back. */
    uint64_t busy = later.busy > earlier.busy ? later.busy - earlier.busy : 0;
    sum->busy += busy;
    sum->all += later.all > earlier.all + busy ? later.all - earlier.all : busy;
    return true;
}

void load_close(struct load *load)
{
    arena_free(&load->earlier.arena);
    arena_free(&load->later.arena);
}
