/* Events of any CPU, on any host: list, encode and decode. */
#ifndef TALLY_CATALOG_H
#define TALLY_CATALOG_H

#include "status.h"

#endif
