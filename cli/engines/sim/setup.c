#include "engines/sim/setup.h"

#include "engines/sim/geometry.h"

/* The number goes up with any change to what an event counts, or to the fixed CPU. */
#define ENGINE "engine=2,"
#define CPU ENGINE "cpu="
#define FIXED_CPU "x86-64-v3"
#define HOST_CPU "host"

#ifdef __x86_64__
#include "engines/sim/x86_features.h"

static const char *name_cpu(struct arena *arena, bool is_host)
{
    unsigned vendor[3], model, basic, structured = 0, extended, unused;
    __cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
    __cpuid(1, model, unused, basic, unused);
    __get_cpuid_count(7, 0, &unused, &structured, &unused, &unused);
    __cpuid(EXTENDED + 1, unused, unused, extended, unused);
    if (is_host)
        return arena_format(arena, HOST_CPU "-%.12s-%x", (const char *)vendor, model);
    basic = BASIC_ECX & ~basic;
    structured = STRUCTURED_EBX & ~structured;
    extended = EXTENDED_ECX & ~extended;
    return basic || structured || extended
               ? arena_format(arena, FIXED_CPU "-without-%x.%x.%x", basic, structured, extended)
               : FIXED_CPU;
}
#else
static const char *name_cpu(struct arena *arena, bool is_host)
{
    (void)arena;
    return is_host ? HOST_CPU : FIXED_CPU;
}
#endif

const char *sim_setup_choose(struct arena *arena, const struct run_request *request,
                             struct sim_settings *settings, tally_error *error)
{
    struct text cpu = text_of(request->sim_cpu ? request->sim_cpu : FIXED_CPU);
    settings->shows_host_cpu = text_is(cpu, HOST_CPU);
    if (!settings->shows_host_cpu && !text_is(cpu, FIXED_CPU)) {
        error_format(error, EINVAL, "--sim-cpu takes " FIXED_CPU " or " HOST_CPU ", not '%s'",
                     request->sim_cpu);
        return NULL;
    }
    if (geometry_parse(request->geometry, &settings->geometry, error))
        return NULL;
    return arena_format(arena, CPU "%s,%s", name_cpu(arena, settings->shows_host_cpu),
                        geometry_text(arena, &settings->geometry));
}

/* NULL for a result of another engine. */
static const char *caches_in(const char *setup)
{
    const char *comma = strncmp(setup, CPU, strlen(CPU)) ? NULL : strchr(setup + strlen(CPU), ',');
    return comma ? comma + 1 : NULL;
}

void sim_setup_borrow(struct run_request *request, const char *saved)
{
    if (!request->geometry)
        request->geometry = caches_in(saved);
    if (!request->sim_cpu && strncmp(saved, CPU HOST_CPU, strlen(CPU HOST_CPU)) == 0)
        request->sim_cpu = HOST_CPU;
}

const char *sim_setup_remedy(const char *one, const char *other)
{
    if (!caches_in(one) || !caches_in(other))
        return "record the older result again, with this release and the same --sim-cache";
    if (strcmp(caches_in(one), caches_in(other)) != 0)
        return "give both the same --sim-cache";
    return "give both the same --sim-cpu, and for the host's CPU use the same host";
}
