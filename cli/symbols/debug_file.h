/* Finds separate debug files, by build id or by debug link. */
#ifndef SYMBOLS_DEBUG_FILE_H
#define SYMBOLS_DEBUG_FILE_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* Call it before any search, and after the command has been given its environment. With `allowed`,
 * the servers in DEBUGINFOD_URLS are asked for what is not on this machine. */
void debug_file_allow_downloads(bool allowed);

/* The find_debuginfo of Dwfl_Callbacks. */
int debug_file_find(Dwfl_Module *module, void **data, const char *module_name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word link_checksum, char **found);

#endif
