#include "top/grid.h"

#include "support/number.h"
#include "top/paint.h"

#include <curses.h>
#include <math.h>

enum {
    GAP = 2,
    LEAST_DIGITS = 6,
    LEAST_BAR = 4,
    MOST_BAR = 32,
    NAME_LINES = 3,
    SHORTENED_FROM = 100000
};

struct grid {
    const struct sheet *sheet;
    size_t first, count; /* of the columns in sight */
    int left, digits, width;
    bool unicode, in_full;
};

static size_t at_most(size_t number, size_t limit)
{
    return number < limit ? number : limit;
}

/* Unless it is wanted in full, 20,670,462,482 becomes 20.67G. */
static struct number_text cell_text(const struct grid *grid, const struct value *value)
{
    if (grid->in_full || !value_known(value) || fabs(value->number) < SHORTENED_FROM)
        return number_for_people(value);
    const char *prefix = "kMGTPE";
    struct value shortened = value_number(value->number / 1000, value->status);
    for (; fabs(shortened.number) >= 999.95 && prefix[1]; prefix++)
        shortened.number /= 1000;
    struct number_text text = number_for_people(&shortened);
    if (text.length + 1 < sizeof text.digits) {
        text.digits[text.length++] = *prefix;
        text.digits[text.length] = '\0';
    }
    return text;
}

static struct grid lay_out(struct top_view *view, const struct top *top, const char *label)
{
    const struct sheet *sheet = &top->sheet;
    struct grid grid = {.sheet = sheet,
                        .left = (int)strlen(label) + 1 + GAP,
                        .unicode = view->unicode,
                        .in_full = top->choices.raw};
    VECTOR_EACH (line, &sheet->lines)
        for (size_t i = 0; i < sheet->columns.count; i++) {
            size_t digits = cell_text(&grid, &line->values[i]).length;
            view->number_width = digits > view->number_width ? digits : view->number_width;
        }
    grid.digits = view->number_width > LEAST_DIGITS ? (int)view->number_width : LEAST_DIGITS;

    int room = COLS - grid.left + GAP, least = grid.digits + 1 + LEAST_BAR + GAP;
    grid.count = at_most(sheet->columns.count, room > least ? (size_t)(room / least) : 1);
    grid.width = room > least && grid.count ? room / (int)grid.count : least;
    grid.width = (int)at_most((size_t)grid.width, (size_t)least - LEAST_BAR + MOST_BAR);

    if (view->reveal_sorted && sheet->sorted != NO_INDEX) {
        view->first_column = at_most(view->first_column, sheet->sorted);
        if (sheet->sorted >= view->first_column + grid.count)
            view->first_column = sheet->sorted + 1 - grid.count;
    }
    view->reveal_sorted = false;
    grid.first = view->first_column =
        at_most(view->first_column, sheet->columns.count - grid.count);
    return grid;
}

static int column_start(const struct grid *grid, size_t column)
{
    return grid->left + (int)(column - grid->first) * grid->width;
}

/* A name that is too long loses its middle, since families share their beginnings. */
static int wrap_name(const struct grid *grid, const char *name, char lines[NAME_LINES][80])
{
    size_t width = (size_t)(grid->width - 1);
    struct text rest = text_of(name);
    int count = 0;
    for (; rest.length && count < NAME_LINES; count++) {
        bool cut = count == NAME_LINES - 1 && rest.length > width;
        struct text piece = cut ? (struct text){rest.start + rest.length - width + 2, width - 2}
                                : wrap_next(&rest, width, "_-.:/ ");
        snprintf(lines[count], sizeof lines[count], "%s%.*s", cut ? ".." : "",
                 TEXT_ARGUMENT(piece));
    }
    return count;
}

/* Gives the line after them. */
static int draw_headings(const struct grid *grid, int line, const char *label, bool reversed)
{
    const struct sheet *sheet = grid->sheet;
    char names[NAME_LINES][80];
    int height = 1;
    for (size_t i = grid->first; i < grid->first + grid->count; i++) {
        int count = wrap_name(grid, sheet->columns.items[i].name, names);
        height = count > height ? count : height;
    }
    const char *arrow = grid->unicode ? (reversed ? "▲" : "▼") : (reversed ? "^" : "v");
    paint(line + height - 1, 1, INK_HEADING, "%s", label);
    for (size_t i = grid->first; i < grid->first + grid->count; i++) {
        const struct sheet_column *column = &sheet->columns.items[i];
        int count = wrap_name(grid, column->name, names), start = column_start(grid, i);
        for (int part = 0; part < count; part++)
            paint(line + height - count + part, start,
                  i == sheet->sorted ? INK_SORTED : INK_HEADING, "%*s",
                  count == 1 ? grid->digits : 0, names[part]);
        int after = paint(line + height, start, INK_DIM, "%*.*s", grid->digits, grid->width - 3,
                          column->unit);
        if (i == sheet->sorted)
            paint(line + height, after + 1, INK_HEADING, "%s", arrow);
    }
    return line + height + 1;
}

static void draw_line(const struct grid *grid, int at, const struct sheet_line *line)
{
    bool is_total = line->number < 0;
    if (is_total)
        paint(at, 0, INK_BOLD, "%*s", grid->left - GAP, "all");
    else
        paint(at, 0, INK_PLAIN, "%*lld", grid->left - GAP, (long long)line->number);
    for (size_t i = grid->first; i < grid->first + grid->count; i++) {
        const struct sheet_column *column = &grid->sheet->columns.items[i];
        const struct value *value = &line->values[i];
        int start = column_start(grid, i);
        /* A number that the edge would cut would read as another. */
        if (start + grid->digits > COLS)
            return;
        paint(at, start,
              is_total             ? INK_BOLD
              : value_known(value) ? INK_PLAIN
                                   : INK_DIM,
              "%*s", grid->digits, cell_text(grid, value).digits);
        bool on_scale = !is_total || strcmp(column->unit, "%") == 0;
        if (value_known(value) && column->full_scale > 0 && on_scale)
            paint_bar(at, start + grid->digits + 1, grid->width - grid->digits - 1 - GAP,
                      value->number / column->full_scale, i % 2 ? INK_OTHER_BAR : INK_BAR,
                      grid->unicode);
    }
}

struct scroll_words grid_draw(struct top_view *view, const struct top *top, int first, int end)
{
    const struct sheet *sheet = &top->sheet;
    const char *label = dimension_name(fold_dimension(top->choices.fold));
    struct grid grid = lay_out(view, top, label);
    int at = draw_headings(&grid, first, label, top->choices.reversed);
    if (at < end)
        draw_line(&grid, at++, sheet->lines.items);

    size_t lines = sheet->lines.count - 1;
    size_t shown = view->page_height = at_most(lines, at < end ? (size_t)(end - at) : 0);
    view->first_line = at_most(view->first_line, lines - shown);
    for (size_t i = 0; i < shown; i++)
        draw_line(&grid, at++, &sheet->lines.items[1 + view->first_line + i]);

    struct scroll_words words = {""};
    int length = 0;
    if (shown < lines)
        length = snprintf(words.text, sizeof words.text, "  rows %zu-%zu of %zu",
                          view->first_line + 1, view->first_line + shown, lines);
    if (grid.count < sheet->columns.count)
        snprintf(words.text + length, sizeof words.text - (size_t)length,
                 "  columns %zu-%zu of %zu", grid.first + 1, grid.first + grid.count,
                 sheet->columns.count);
    return words;
}
