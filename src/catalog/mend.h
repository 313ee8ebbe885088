/* Corrects, as they are read, the files that an older importer wrote. */
#ifndef CATALOG_MEND_H
#define CATALOG_MEND_H

#include "catalog/catalog.h"

/* Applies the `mend` records of `rules`. Gives a text with no start when memory runs out. */
struct text mend_import(struct arena *arena, const struct embedded_file *rules, struct text text);

#endif
