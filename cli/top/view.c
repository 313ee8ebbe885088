#include "top/view.h"

#include "base/clock.h"
#include "top/grid.h"
#include "top/paint.h"

#include <curses.h>
#include <langinfo.h>

enum {
    BODY_LINE = 2,
    LINES_PER_NOTE_LINE = 4
};

struct passage {
    enum ink ink;
    struct text text;
};

/* Wrapped lines of text. */
struct prose {
    struct arena arena;
    VECTOR(struct passage) lines;
};

static const char *const key_help[] = {
    "g, G, Tab     next or previous group",
    "Enter         choose a group from a list",
    "s, S          sort by the next column; reverse the order",
    "f             fold by core, by socket, or not at all",
    "r             raw counts of the interval, or metrics",
    "p, Space      pause",
    "l             start or stop logging to CSV",
    "arrows, PgUp, PgDn, Home, End   scroll",
    "?, h          this help",
    "q             quit",
};

void view_begin(struct top_view *view)
{
    *view = (struct top_view){.unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0};
    paint_begin();
}

static void add_paragraph(struct prose *prose, enum ink ink, const char *words)
{
    struct text rest = text_of(words);
    do {
        struct text line = wrap_next(&rest, COLS > 3 ? (size_t)COLS - 2 : 1, " ");
        VECTOR_PUSH(&prose->arena, &prose->lines, (struct passage){ink, line});
    } while (rest.length);
}

static void draw_prose(const struct prose *prose, size_t skipped, int line, int end)
{
    for (size_t i = skipped; i < prose->lines.count && line < end; i++)
        paint(line++, 1, prose->lines.items[i].ink, "%.*s",
              TEXT_ARGUMENT(prose->lines.items[i].text));
}

static void draw_title(const struct top *top)
{
    const struct top_group *group = &top->groups.items[top->group];
    const struct top_counting *counting = &top->counting;
    paint_line(0, INK_BANNER);
    int column = paint(0, 0, INK_BANNER, " tally top  %s", machine_name(top->subject.machine));
    if (counting->backend)
        column = paint(0, column, INK_BANNER, "  %zu CPU%s  %s", counting->request.cpus.count,
                       counting->request.cpus.count == 1 ? "" : "s", counting->backend->name);
    column = paint(0, column, INK_BANNER, "  every %g s%s", seconds_of(top->subject.interval),
                   top->paused ? "  PAUSED" : "");
    if (top->log.on)
        paint(0, column, INK_BANNER, "  LOG %s", top->log.path);
    column = paint(1, 1, INK_BOLD, "%s", group->name);
    paint(1, column, INK_DIM, " (%zu/%zu)  %s", top->group + 1, top->groups.count,
          top->choices.raw ? "Raw counts of the last interval" : group->description);
}

static void draw_keys(const char *const *keys)
{
    int column = 1;
    for (; *keys; keys += 2) {
        column = paint(LINES - 1, column, INK_HEADING, "%s", keys[0]);
        column = paint(LINES - 1, column, INK_PLAIN, " %s  ", keys[1]);
    }
}

static void draw_table(struct top_view *view, const struct top *top, struct prose *notes)
{
    if (top->trouble.code)
        add_paragraph(notes, INK_WARNING, top->trouble.message);
    VECTOR_EACH (note, &top->sheet.notes)
        add_paragraph(notes, INK_WARNING, *note);
    size_t most = (size_t)LINES / LINES_PER_NOTE_LINE;
    if (notes->lines.count > most && most)
        notes->lines.items[most - 1] = (struct passage){INK_DIM, text_of("? shows the rest")};
    int end = LINES - 1 - (int)(notes->lines.count < most ? notes->lines.count : most);
    if (top->sheet.lines.count) {
        struct scroll_words words = grid_draw(view, top, BODY_LINE, end);
        int start = COLS - (int)strlen(words.text) - 1;
        if (*words.text)
            paint(1, start > 0 ? start : 0, INK_PLAIN, "%s ", words.text);
    } else if (top->counting.measurement) {
        paint(BODY_LINE + 1, 1, INK_DIM, "Counting...");
    }
    draw_prose(notes, 0, end, LINES - 1);
    draw_keys((const char *const[]){"g", "group", "s", "sort", "f", "fold", "r", "raw", "p",
                                    "pause", "l", "log", "?", "help", "q", "quit", NULL});
}

static size_t body_height(void)
{
    return LINES > BODY_LINE + 2 ? (size_t)LINES - BODY_LINE - 2 : 1;
}

static void draw_groups(struct top_view *view, const struct top *top)
{
    int width = 0;
    VECTOR_EACH (group, &top->groups)
        width = (int)strlen(group->name) > width ? (int)strlen(group->name) : width;
    if (view->pointed_group >= top->groups.count)
        view->pointed_group = top->groups.count - 1;
    view->page_height = body_height();
    size_t first = view->pointed_group - view->pointed_group % view->page_height;
    for (size_t i = first; i < top->groups.count && i < first + view->page_height; i++) {
        const struct top_group *group = &top->groups.items[i];
        bool pointed = i == view->pointed_group;
        int line = BODY_LINE + 1 + (int)(i - first);
        int column = paint(line, 0, pointed ? INK_SORTED : INK_BOLD, "%c %-*s ",
                           pointed ? '>' : ' ', width, group->name);
        paint(line, column, INK_PLAIN, " %s", group->description);
    }
    draw_keys((const char *const[]){"arrows", "move", "Enter", "count it", "q", "back", NULL});
}

static void draw_help(struct top_view *view, const struct top *top, struct prose *prose)
{
    add_paragraph(prose, INK_HEADING, "Keys");
    for (size_t i = 0; i < COUNT_OF(key_help); i++)
        add_paragraph(prose, INK_PLAIN, key_help[i]);
    add_paragraph(prose, INK_PLAIN, "");
    add_paragraph(prose, INK_HEADING, "Columns");
    add_paragraph(prose, INK_DIM,
                  "~ marks an estimate and - what is unavailable. A full bar is 100%, or else the "
                  "column's largest value.");
    VECTOR_EACH (column, &top->sheet.columns)
        add_paragraph(prose, INK_PLAIN,
                      arena_format(&prose->arena, "%s: %s", column->name,
                                   column->description ? column->description : column->name));
    VECTOR_EACH (note, &top->sheet.notes)
        add_paragraph(prose, INK_WARNING, *note);

    view->page_height = body_height();
    size_t last =
        prose->lines.count > view->page_height ? prose->lines.count - view->page_height : 0;
    if (view->first_help_line > last)
        view->first_help_line = last;
    draw_prose(prose, view->first_help_line, BODY_LINE + 1, LINES - 1);
    draw_keys((const char *const[]){"q", "back", last ? "arrows" : NULL, "scroll", NULL});
}

void view_draw(struct top_view *view, const struct top *top)
{
    struct prose prose = {0};
    erase();
    draw_title(top);
    if (view->page == PAGE_TABLE)
        draw_table(view, top, &prose);
    else if (view->page == PAGE_GROUPS)
        draw_groups(view, top);
    else
        draw_help(view, top, &prose);
    refresh();
    arena_free(&prose.arena);
}
