/*
 * What a run has changed on one CPU. It is a mapped file in /run/tally, so it outlives a killed
 * run, and the file's lock keeps other runs off the CPU.
 */
#ifndef BACKEND_MSR_JOURNAL_H
#define BACKEND_MSR_JOURNAL_H

#include "backend/msr/device.h"

/* What shows that some bits are still the run's own, and so may be put back. */
enum journal_guard {
    GUARD_VALUE,   /* they hold what the run wrote */
    GUARD_CONTROL, /* the last GUARD_VALUE entry before them does */
    GUARD_ALL      /* all such entries do */
};

struct journal_entry {
    uint32_t address, write_address;
    uint64_t guard, mask, original;
    /* They differ only during a write, when the register may hold either. */
    uint64_t written, replaced;
};

struct journal {
    struct msr_device device;
    int descriptor, owner;
    struct journal_file *file;
    struct journal *next;
};

/* Opens the device and takes the lock. Writes no register. The journal must not move. */
int journal_open(struct journal *journal, struct host *host, int cpu, tally_error *error);
/* Undoes what a killed run left behind. Call it before anything is noted. */
int journal_recover(struct journal *journal, tally_error *error);
/* Restores what was noted. What cannot be restored stays on file for the next run. */
int journal_close(struct journal *journal, tally_error *error);

/* NULL if those bits have not been noted. */
struct journal_entry *journal_find(struct journal *journal, uint32_t address, uint64_t mask);
/* Remembers the bits' values, the first time. Takes the entry's addresses, guard and mask. */
int journal_note(struct journal *journal, struct journal_entry entry, tally_error *error);
/* Changes noted bits, and keeps the register's others. */
int journal_write(struct journal *journal, uint32_t address, uint64_t mask, uint64_t value,
                  tally_error *error);

/* Restores every journal of this process. Safe in a signal handler; also runs at exit. */
void journal_restore_all(void);

#endif
