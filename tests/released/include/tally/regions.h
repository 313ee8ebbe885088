/*
 * Named regions of code, counted under `tally stat --regions`. docs/regions.md is the manual.
 *
 *     TALLY_BEGIN("solve"); ... TALLY_END("solve");
 *     { TALLY_SCOPE("solve"); ... }
 */
#ifndef TALLY_REGIONS_H
#define TALLY_REGIONS_H

#include "status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if __has_attribute(noplt)
/* Binds at start-up, or a region would count the dynamic linker's search for its end. */
#define TALLY_MARKER_API_ TALLY_API __attribute__((noplt))
#else
#define TALLY_MARKER_API_ TALLY_API
#endif

/* The markers as plain functions. The name is copied. */
TALLY_MARKER_API_ void tally_region_begin(const char *name);
TALLY_MARKER_API_ void tally_region_end(const char *name);
/* 0 if this thread's regions are being counted. If not, `error` says why. */
TALLY_API int tally_regions_check(tally_error *error);

/* The rest serves the macros. A site is a marker in the source, which remembers its region. */
typedef struct tally_site {
    const char *name;
    uint32_t region; /* 0 at first, or TALLY_SITE_COMPUTED_ if the name may not last */
} tally_site;

#define TALLY_SITE_COMPUTED_ UINT32_MAX

/* The first marker clears it, unless a measurement is asked for. */
TALLY_API extern int tally_regions_wanted;
/* One function for both sides, so that it is bound before any region begins. */
TALLY_API void tally_site_mark(tally_site *site, int is_end);

#ifdef __cplusplus
}
extern "C++" {
/* Keeps clang from warning of a temporary that is never kept. */
constexpr const char *tally_literal_(const char *name)
{
    return name;
}
}
#define TALLY_LITERAL_(name) tally_literal_(name)
#define TALLY_NULL_ nullptr
#define TALLY_CONSTANT_(constant, value) constexpr int constant = (value) /* NOLINT: a name */
#else
#define TALLY_LITERAL_(name) (name)
#define TALLY_NULL_ NULL
#define TALLY_CONSTANT_(constant, value)                                                           \
    enum {                                                                                         \
        constant = (value)                                                                         \
    }
#endif

#ifdef TALLY_DISABLE

#define TALLY_BEGIN(name) ((void)sizeof(name))
#define TALLY_END(name) TALLY_BEGIN(name)
#define TALLY_SCOPE(name) TALLY_BEGIN(name)
#define tally_region_begin(name) TALLY_BEGIN(name)
#define tally_region_end(name) TALLY_BEGIN(name)

#else

#define TALLY_BEGIN(name) TALLY_MARK_(name, 0, tally_region_begin)
#define TALLY_END(name) TALLY_MARK_(name, 1, tally_region_end)
/* A declaration: the region ends with the enclosing block, however that is left. */
#define TALLY_SCOPE(name) TALLY_SCOPE_NUMBERED_(name, __COUNTER__)

/* Keeping the call in line spares it a jump back, which only some markers would have to make. */
#define TALLY_WANTED_()                                                                            \
    __builtin_expect(__atomic_load_n(&tally_regions_wanted, __ATOMIC_RELAXED) != 0, 1)

/* Both are decided before inlining could make a name look fixed. */
#define TALLY_SITE_(name, site, is_literal)                                                        \
    TALLY_CONSTANT_(is_literal, __builtin_constant_p(name));                                       \
    static tally_site site = {__builtin_constant_p(name) ? TALLY_LITERAL_(name) : TALLY_NULL_, 0}

#define TALLY_MARK_(name, is_end, by_name)                                                         \
    do {                                                                                           \
        TALLY_SITE_(name, tally_site_, tally_is_literal_);                                         \
        if (TALLY_WANTED_())                                                                       \
            tally_is_literal_ != 0 ? tally_site_mark(&tally_site_, is_end) : by_name(name);        \
    } while (0)

#if !__has_attribute(noplt)
/* The GNU linker also binds a function at start-up if any code takes its address. */
__attribute__((used)) static void tally_bind_markers_(void)
{
    __asm__("" : : "r"(tally_region_end));
}
#endif

#define TALLY_INLINE_ static inline __attribute__((always_inline, unused))

TALLY_INLINE_ tally_site *tally_enter_(tally_site *site)
{
    tally_site_mark(site, 0);
    return site;
}

TALLY_INLINE_ tally_site *tally_enter_computed_(tally_site *site, const char *name)
{
    site->name = name;
    site->region = TALLY_SITE_COMPUTED_;
    return tally_enter_(site);
}

TALLY_INLINE_ void tally_leave_(tally_site *const *site)
{
    if (*site)
        tally_site_mark(*site, 1);
}

#define TALLY_SCOPE_NUMBERED_(name, number) TALLY_SCOPE_(name, number)
#define TALLY_SCOPE_(name, number)                                                                 \
    TALLY_SITE_(name, tally_site_##number, tally_is_literal_##number);                             \
    tally_site tally_computed_##number;                                                            \
    tally_site *const tally_scope_##number __attribute__((cleanup(tally_leave_), unused)) =        \
        !TALLY_WANTED_()                 ? TALLY_NULL_                                             \
        : tally_is_literal_##number != 0 ? tally_enter_(&tally_site_##number)                      \
                                         : tally_enter_computed_(&tally_computed_##number, name)

#endif

#endif
