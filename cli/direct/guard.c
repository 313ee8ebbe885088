#include "direct/guard.h"

#include "backend/msr/journal.h"
#include "support/program.h"

#include <signal.h>
#include <unistd.h>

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

void direct_prepare(void)
{
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    /* Elsewhere, standard error may be a result that a program reads. */
    if (isatty(STDERR_FILENO))
        program_say("the msr back end writes registers, which taints the kernel until it restarts");
    struct sigaction guard = {.sa_handler = restore_and_die, .sa_flags = (int)SA_RESETHAND};
    sigfillset(&guard.sa_mask);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction old;
        if (kills_by_default(number) && sigaction(number, NULL, &old) == 0 &&
            old.sa_handler == SIG_DFL)
            sigaction(number, &guard, NULL);
    }
}
