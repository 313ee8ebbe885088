#include "direct/guard.h"

#include "backend/msr/journal.h"

#include <signal.h>

static void restore_and_die(int number)
{
    journal_restore_all();
    raise(number);
}

static bool kills_by_default(int number)
{
    return number != SIGCHLD && number != SIGCONT && number != SIGURG && number != SIGWINCH &&
           number != SIGTSTP && number != SIGTTIN && number != SIGTTOU;
}

void direct_guard_signals(void)
{
    struct sigaction guard = {.sa_handler = restore_and_die, .sa_flags = (int)SA_RESETHAND};
    sigfillset(&guard.sa_mask);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction old;
        if (kills_by_default(number) && sigaction(number, NULL, &old) == 0 &&
            old.sa_handler == SIG_DFL)
            sigaction(number, &guard, NULL);
    }
}
