#include "symbols/source_lines.h"

#include <dwarf.h>
#include <string.h>

void source_lines_open(struct source_lines *lines, struct arena *arena, const struct image *image)
{
    *lines = (struct source_lines){.ranges.arena = arena};
    Dwarf_Addr bias = 0;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(image->module, unit, &bias));) {
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;) {
            if (start == 0 || end <= start) /* code that the linker dropped */
                continue;
            symbols_add(&lines->ranges, start, end - start, "", 0);
            VECTOR_LAST(&lines->ranges.all)->owner = lines->units.count;
        }
        VECTOR_PUSH(arena, &lines->units, *unit);
    }
    symbols_sort(&lines->ranges);
}

struct source_line source_lines_find(struct source_lines *lines, struct arena *arena,
                                     uint64_t address)
{
    const struct symbol *range = symbols_find(&lines->ranges, address);
    Dwarf_Die *unit = range ? &lines->units.items[range->owner] : NULL;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
    int number = 0;
    const char *path =
        row && dwarf_lineno(row, &number) == 0 ? dwarf_linesrc(row, NULL, NULL) : NULL;
    if (!path)
        return (struct source_line){0};
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (path[0] != '/' && folder && folder[0] == '/')
        path = arena_format(lines->ranges.arena, "%s/%s", folder, path);
    return (struct source_line){map_add(&lines->paths, arena, path, strlen(path))->key,
                                (uint32_t)number};
}
