#include "support/facts.h"

#include "base/file.h"
#include "support/testing.h"

fact_list facts_read(struct arena *arena, const char *name)
{
    fact_list facts = {0};
    struct text rest, line, cell;
    const char *path = arena_format(arena, SOURCE_DIR "/tests/facts/%s", name);
    assert_int_equal(file_read(arena, path, 1 << 20, &rest), 0);
    while (text_split(&rest, '\n', &line) && line.length) {
        struct fact fact;
        for (size_t i = 0; i < FACT_COLUMNS; i++)
            fact.cells[i] =
                text_split(&line, '\t', &cell) ? arena_copy(arena, cell.start, cell.length) : "";
        VECTOR_PUSH(arena, &facts, fact);
    }
    return facts;
}
