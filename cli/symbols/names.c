#include "symbols/names.h"

#include "base/text.h"
#include "symbols/elf_symbols.h"
#include "symbols/perf_map.h"
#include "symbols/source_lines.h"

#include <inttypes.h>
#include <stdlib.h>

/* The C++ run-time library's; its header is for C++ alone. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

/* The work on one image. */
struct naming {
    struct profile *profile;
    struct arena scratch;
    struct image *image;
    struct symbols symbols;
    struct source_lines lines;
};

static uint32_t function_named(struct naming *naming, const char *name)
{
    struct function function = {.name = name, .kind = naming->image->kind};
    function.path = function_is_code(&function) ? naming->image->path : "";
    return profile_function(naming->profile, function);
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

static struct location location_of(struct naming *naming, uint64_t offset)
{
    struct image *image = naming->image;
    uint64_t address = offset;
    bool has_address = !image->elf || image_address(image, offset, &address);
    struct symbol *symbol = has_address ? symbols_find(&naming->symbols, address) : NULL;
    if (symbol && symbol->owner == NO_INDEX)
        symbol->owner = function_named(naming, readable_name(naming, symbol));
    /* An address in the kernel or in generated code would give away where that was loaded. */
    return (struct location){
        .function = symbol ? (uint32_t)symbol->owner : function_named(naming, image->name),
        .inlined_at = NO_ITEM,
        .offset = image->kind == CODE_PROGRAM || image->kind == CODE_LIBRARY ? offset : 0,
        .line = symbol ? source_lines_find(&naming->lines, naming->profile->result->arena, address)
                       : (struct source_line){0}};
}

/* Each of these three returns why it found no names, or NULL. */
static const char *load_file(struct naming *naming)
{
    uint64_t ignored = 0;
    image_address(naming->image, 0, &ignored);
    if (image_changed(naming->image))
        return "the file was overwritten during the run";
    if (!naming->image->elf && naming->image->is_put_aside)
        return "there was no file descriptor to hold it by, and it is gone or not ELF; raise "
               "ulimit -n";
    if (!naming->image->elf)
        return "the file is gone, unreadable or not ELF";
    elf_symbols_add(&naming->symbols, naming->image);
    if (naming->profile->has_lines)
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

static void load_symbols(struct naming *naming)
{
    enum code_kind kind = naming->image->kind;
    const char *problem = NULL;
    naming->symbols.arena = &naming->scratch;
    if (kind == CODE_PROGRAM || kind == CODE_LIBRARY)
        problem = load_file(naming);
    else if (kind == CODE_KERNEL)
        problem = load_kernel(naming);
    else if (kind == CODE_GENERATED)
        problem = load_generated(naming);
    if (problem)
        result_note(naming->profile->result, "No function names for %s: %s.", naming->image->path,
                    problem);
    symbols_sort(&naming->symbols);
}

void names_resolve(struct profile *profile, const struct images *images,
                   const struct code_address *addresses, size_t count)
{
    struct arena scratch = {0};
    index_list *by_image = ARENA_NEW(&scratch, index_list, images->all.count);
    VECTOR_RESERVE(profile->result->arena, &profile->locations, count);
    profile->locations.count = count;
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&scratch, &by_image[addresses[i].image->index], i);

    VECTOR_EACH (image, &images->all) {
        const index_list *own = &by_image[(*image)->index];
        if (own->count == 0)
            continue;
        struct naming naming = {.profile = profile, .image = *image};
        load_symbols(&naming);
        VECTOR_EACH (index, own)
            profile->locations.items[*index] = location_of(&naming, addresses[*index].offset);
        arena_free(&naming.scratch);
        image_close(*image);
    }
    arena_free(&scratch);
}
