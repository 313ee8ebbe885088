#include "profile/functions.h"

#include "base/text.h"
#include "profile/elf_symbols.h"
#include "profile/perf_map.h"
#include "profile/source_lines.h"

#include <inttypes.h>
#include <stdlib.h>

/* The C++ run-time library's; its header is for C++ alone. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

/* The work on one image. */
struct naming {
    struct functions *functions;
    struct arena *arena;
    struct arena scratch;
    struct image *image;
    struct symbols symbols;
    struct source_lines lines;
};

static uint32_t function_named(struct naming *naming, const char *name)
{
    struct functions *functions = naming->functions;
    const char *place =
        arena_format(&naming->scratch, "%d%s\n", (int)naming->image->kind, naming->image->path);
    const char *key = arena_format(&naming->scratch, "%s%s", place, name);
    struct map_entry *entry = map_add(&functions->by_name, naming->arena, key, strlen(key));
    if (entry->index == NO_INDEX) {
        entry->index = functions->all.count;
        VECTOR_PUSH(naming->arena, &functions->all,
                    (struct function){entry->key + strlen(place), naming->image});
    }
    return (uint32_t)entry->index;
}

static const char *readable_name(struct naming *naming, const struct symbol *symbol)
{
    const char *name = symbol->name;
    if (!name[0])
        return arena_format(&naming->scratch, "%s+0x%" PRIx64, naming->image->name, symbol->start);
    if (naming->image->elf)
        name = arena_copy(&naming->scratch, name, strcspn(name, "@")); /* drops the version */
    char *demangled = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (demangled)
        name = arena_string(&naming->scratch, demangled);
    free(demangled);
    return name;
}

static void name_location(struct naming *naming, struct location *location)
{
    struct image *image = naming->image;
    uint64_t address = location->offset;
    bool has_address = !image->elf || image_address(image, location->offset, &address);
    struct symbol *symbol = has_address ? symbols_find(&naming->symbols, address) : NULL;
    if (!symbol) {
        location->function = function_named(naming, image->name);
        return;
    }
    if (symbol->owner == NO_INDEX)
        symbol->owner = function_named(naming, readable_name(naming, symbol));
    location->function = (uint32_t)symbol->owner;
    location->file = source_lines_find(&naming->lines, naming->arena, address, &location->line);
}

/* Each of these three returns why it found no names, or NULL. */
static const char *load_file(struct naming *naming, bool with_lines)
{
    uint64_t ignored = 0;
    image_address(naming->image, 0, &ignored);
    if (image_changed(naming->image))
        return "the file was overwritten during the run";
    if (!naming->image->elf)
        return "the file is gone, unreadable or not ELF";
    elf_symbols_add(&naming->symbols, naming->image);
    if (with_lines)
        source_lines_open(&naming->lines, &naming->scratch, naming->image);
    return NULL;
}

static const char *load_kernel(struct naming *naming)
{
    symbols_add_kernel(&naming->symbols);
    return naming->symbols.all.count
               ? NULL
               : "/proc/kallsyms hides addresses; run as root, or lower kernel.kptr_restrict";
}

static const char *load_generated(struct naming *naming)
{
    struct image *image = naming->image;
    if (image->descriptor < 0) /* some run-times write the map as they exit */
        image->descriptor = perf_map_open(image->pid);
    perf_map_read(image->descriptor, &naming->symbols);
    return naming->symbols.all.count
               ? NULL
               : "have the run-time write /tmp/perf-PID.map, as node --perf-basic-prof does";
}

static void note_once(struct naming *naming, const char *problem)
{
    const char *note =
        arena_format(naming->arena, "No function names for %s: %s.", naming->image->path, problem);
    if (!string_list_has(&naming->functions->notes, note))
        VECTOR_PUSH(naming->arena, &naming->functions->notes, note);
}

static void load_symbols(struct naming *naming, bool with_lines)
{
    enum image_kind kind = naming->image->kind;
    const char *problem = NULL;
    naming->symbols.arena = &naming->scratch;
    if (kind == IMAGE_PROGRAM || kind == IMAGE_LIBRARY)
        problem = load_file(naming, with_lines);
    else if (kind == IMAGE_KERNEL)
        problem = load_kernel(naming);
    else if (kind == IMAGE_GENERATED)
        problem = load_generated(naming);
    if (problem)
        note_once(naming, problem);
    symbols_sort(&naming->symbols);
}

void functions_name(struct functions *functions, struct stacks *stacks, bool with_lines)
{
    struct arena scratch = {0};
    index_list *by_image = ARENA_NEW(&scratch, index_list, stacks->images.all.count);
    for (size_t i = 0; i < stacks->locations.count; i++)
        VECTOR_PUSH(&scratch, &by_image[stacks->locations.items[i].image->index], i);

    VECTOR_EACH (image, &stacks->images.all) {
        const index_list *locations = &by_image[(*image)->index];
        if (locations->count == 0)
            continue;
        struct naming naming = {.functions = functions, .arena = stacks->arena, .image = *image};
        load_symbols(&naming, with_lines);
        VECTOR_EACH (index, locations)
            name_location(&naming, &stacks->locations.items[*index]);
        arena_free(&naming.scratch);
    }
    arena_free(&scratch);
}
