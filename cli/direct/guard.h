#ifndef DIRECT_GUARD_H
#define DIRECT_GUARD_H

/*
 * Call it before the msr back end opens. Warns a user at a terminal, and makes every signal that
 * would kill Tally outright restore the counter registers first.
 */
void direct_prepare(void);

#endif
