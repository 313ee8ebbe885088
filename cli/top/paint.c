#include "top/paint.h"
#include "support/output.h"

#include <curses.h>
#include <math.h>
#include <stdlib.h>

static const struct {
    attr_t attributes;
    short colour; /* 0 for the terminal's own */
} inks[] = {
    [INK_PLAIN] = {A_NORMAL, 0},
    [INK_BOLD] = {A_BOLD, 0},
    [INK_DIM] = {A_DIM, 0},
    [INK_BANNER] = {A_REVERSE, 0},
    [INK_HEADING] = {A_BOLD, COLOR_CYAN},
    [INK_SORTED] = {A_BOLD | A_REVERSE, COLOR_CYAN},
    [INK_WARNING] = {A_NORMAL, COLOR_YELLOW},
    [INK_BAR] = {A_NORMAL, COLOR_GREEN},
    [INK_OTHER_BAR] = {A_NORMAL, COLOR_BLUE},
};

static bool coloured;

void paint_begin(void)
{
    coloured =
        !colour_is_declined() && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short colour = 1; coloured && colour <= COLOR_WHITE; colour++)
        init_pair(colour, colour, -1);
}

static void choose(enum ink ink)
{
    attr_set(inks[ink].attributes, (short)(coloured ? inks[ink].colour : 0), NULL);
}

/* The bytes of `text` that make up to `room` characters. Control characters become '?'. */
static int clip(char *text, int room)
{
    int length = 0;
    for (; text[length]; length++) {
        unsigned char byte = (unsigned char)text[length];
        if ((byte & 0xc0) != 0x80 && room-- == 0)
            break;
        if (byte < ' ' || byte == 0x7f)
            text[length] = '?';
    }
    return length;
}

int paint(int line, int column, enum ink ink, const char *format, ...)
{
    char text[2048];
    if (column >= COLS || move(line, column) == ERR)
        return COLS;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    choose(ink);
    addnstr(text, clip(text, COLS - column));
    return getcury(stdscr) == line ? getcurx(stdscr) : COLS;
}

void paint_line(int line, enum ink ink)
{
    paint(line, 0, ink, "%*s", COLS, "");
}

void paint_bar(int line, int column, int width, double share, enum ink ink, bool unicode)
{
    long left = lround(fmin(fmax(share, 0), 1) * width * 8);
    if (move(line, column) == ERR)
        return;
    choose(ink);
    for (; left >= (unicode ? 1 : 4) && column < COLS; left -= 8, column++)
        addstr(unicode ? bar_piece(left) : "#");
}

struct text wrap_next(struct text *rest, size_t width, const char *breaks)
{
    size_t length = rest->length;
    if (length > width) {
        length = rest->start[width] == ' ' ? width + 1 : width;
        while (length && !strchr(breaks, rest->start[length - 1]))
            length--;
        length = length ? length : width;
    }
    struct text piece = {rest->start, length};
    *rest = (struct text){rest->start + length, rest->length - length};
    return text_trim(piece);
}
