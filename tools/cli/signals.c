/* Catches a signal to stop, and raises it again. */
#include "tools/cli/signals.h"

#include "tools/cli/output/report.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t noted;

static void note(int number)
{
    noted = number;
}

static void end_now(int number)
{
    report_progress_end();
    (void)raise(number);
}

void signals_ignore_write_faults(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

static void catch_once(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_RESETHAND}, hangup;

    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    /* nohup works by leaving SIGHUP ignored. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

void signals_end_at_once(void)
{
    catch_once(end_now);
}

void signals_defer(void)
{
    catch_once(note);
}

bool signals_pending(void)
{
    return noted != 0;
}

void signals_deliver(void)
{
    if (noted != 0)
        (void)raise(noted);
}
