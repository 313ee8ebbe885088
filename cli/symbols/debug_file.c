#include "symbols/debug_file.h"
#include "base/error.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool downloads_allowed;

void debug_file_allow_downloads(bool allowed)
{
    downloads_allowed = allowed;
    if (!allowed)
        unsetenv("DEBUGINFOD_URLS"); /* elfutils has no other switch */
}

static bool link_exists(const char *path, const char *link)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    if (link[0] == '/')
        return access(link, R_OK) == 0;
    int folder_length = (int)(basename(path) - path);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char candidate[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s%.*s%s%s", places[i][0], folder_length, path,
                 places[i][1], link);
        if (access(candidate, R_OK) == 0)
            return true;
    }
    return false;
}

int debug_file_find(Dwfl_Module *module, void **data, const char *module_name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word link_checksum, char **found)
{
    /* When the standard search fails it loads a network client, and thirty libraries with it. */
    if (downloads_allowed || (path && link && link_exists(path, link)))
        return dwfl_standard_find_debuginfo(module, data, module_name, base, path, link,
                                            link_checksum, found);
    return dwfl_build_id_find_debuginfo(module, data, module_name, base, path, link, link_checksum,
                                        found);
}
