/* A result as one HTML page that needs no other file and no network. */
#ifndef WRITE_PAGE_PAGE_H
#define WRITE_PAGE_PAGE_H

#include "support/output.h"

/* Adds the page for a result's JSON document, which stays the caller's. */
void page_write(struct output *output, json_t *document);

#endif
