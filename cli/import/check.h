/* Reads back what an import is about to store, as a later run would. */
#ifndef IMPORT_CHECK_H
#define IMPORT_CHECK_H

#include "import/model.h"

/* Fails on a wrong event or group. A metric that does not load is kept as unavailable. */
int check_model(struct import *import, struct imported_cpu *model, tally_error *error);

#endif
