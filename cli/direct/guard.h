#ifndef DIRECT_GUARD_H
#define DIRECT_GUARD_H

/* Makes every signal that would kill Tally outright restore the counter registers first. */
void direct_guard_signals(void);

#endif
