/* /tmp/perf-PID.map, in which a just-in-time compiler names the code that it generates. */
#ifndef SYMBOLS_PERF_MAP_H
#define SYMBOLS_PERF_MAP_H

#include "symbols/symbols.h"

/* A descriptor, or -1. */
int perf_map_open(uint32_t pid);

/* Skips what is not "START SIZE NAME". Of two names for one address, the later wins. */
void perf_map_read(int descriptor, struct symbols *symbols);

#endif
