#include "write/page/page.h"

#include "base/embedded.h"

extern const struct embedded_file page_files[];

/* In JSON "<" occurs only within strings, and without it nothing can end the script element. */
static int add_escaped(const char *bytes, size_t length, void *buffer)
{
    struct text rest = {bytes, length};
    for (struct text piece; text_split(&rest, '<', &piece);) {
        buffer_add_text(buffer, piece);
        if (rest.start)
            buffer_add(buffer, "\\u003c");
    }
    return 0;
}

/* A line of page.html that reads "@NAME" stands for the asset NAME, and "@result" for the data. */
void page_write(struct output *output, json_t *document)
{
    struct buffer *page = &output->pending;
    struct text rest = text_trim(embedded_text(embedded_find(page_files, text_of("page.html"))));
    for (struct text line; text_split(&rest, '\n', &line); buffer_add(page, "\n")) {
        if (text_equals(line, "@result"))
            json_dump_callback(document, add_escaped, page, JSON_COMPACT);
        else if (text_take_prefix(&line, "@"))
            buffer_add_text(page, embedded_text(embedded_find(page_files, line)));
        else
            buffer_add_text(page, line);
    }
}
