/* Text and bars on the curses screen. Nothing spills past its right edge. */
#ifndef TOP_PAINT_H
#define TOP_PAINT_H

#include "base/text.h"
#include "base/vector.h"

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_BANNER,
    INK_HEADING,
    INK_SORTED,
    INK_WARNING,
    INK_BAR,
    INK_OTHER_BAR
};

void paint_begin(void);
/* Gives the column after the text. */
int paint(int line, int column, enum ink ink, const char *format, ...) PRINTF_LIKE(4, 5);
void paint_line(int line, enum ink ink);
void paint_bar(int line, int column, int width, double share, enum ink ink, bool unicode);
/* Takes the start of `rest` that fits the width, ending at one of `breaks` if it can. */
struct text wrap_next(struct text *rest, size_t width, const char *breaks);

#endif
