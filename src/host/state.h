/* What the files of this folder share. */
#ifndef HOST_STATE_H
#define HOST_STATE_H

#include "host/host.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"
#define STATUS_FILE "/proc/self/status"

struct host_file {
    const char *path;
    const char *text; /* NULL if it cannot be read */
    int failure;      /* then, the errno value */
    bool declared;    /* it comes from a recording */
    bool stale;
};

struct host {
    struct arena arena;
    bool live;
    VECTOR(struct host_file) files;
    struct map file_index;
    VECTOR(struct pmu *) known_pmus;
    struct map pmu_index;
    pmu_list core_pmus;
    id_list online;
    VECTOR(id_list) node_cpus;
    id_list nodes;
    struct host_access access;
    bool has_core_pmus, has_nodes, has_access;
};

/* The entry for `path`, added as stale if it is new. Valid until the next call; NULL on failure. */
struct host_file *host_file_entry(struct host *host, struct text path);
/* Makes the next read of `path` go to the machine again. */
void host_forget(struct host *host, const char *path);
/* Whether the file now lists an id that `known` lacks. It keeps nothing of what it reads. */
bool host_lists_more(struct host *host, const id_list *known, const char *path);
/* `fallback` if `text` is NULL or no number. */
int host_number(const char *text, int fallback);
/* Empty if `text` is NULL or no list. */
id_list host_id_list(struct host *host, const char *text);
void host_refresh_pmus(struct host *host);

#endif
