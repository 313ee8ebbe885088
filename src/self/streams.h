/*
 * A program may run with descriptors 0 to 2 closed, and still read and write them. The kernel gives
 * out the lowest free number, so without care those calls would reach the library's files.
 */
#ifndef SELF_STREAMS_H
#define SELF_STREAMS_H

/* Moves a new descriptor above 2. Gives -1 and errno if that fails, or if it was -1. */
int streams_avoid(int descriptor);

/* Fills the closed ones with descriptors that act as if closed. Gives a bit for each. */
unsigned streams_reserve(void);
void streams_release(unsigned reserved);

#endif
