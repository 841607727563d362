#include "signals.h"

#include <signal.h>
#include <stdatomic.h>

static yoke_context *_Atomic watched;
static atomic_int caught;

static void on_signal(int number) {
    caught = number;
    yoke_context *context = watched;
    if (context)
        yoke_context_cancel(context);
}

static void catch_signal(int number, int flags) {
    /* No SA_RESTART, so that a call which is blocked on a pipe returns. */
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = flags};
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

void cli_signals_cancel(yoke_context *context) {
    watched = context;
    catch_signal(SIGINT, SA_RESETHAND);
    catch_signal(SIGTERM, 0);
    catch_signal(SIGHUP, 0);
    /* A write past "ulimit -f" then fails with a message, instead of killing the process. */
    signal(SIGXFSZ, SIG_IGN);
}

bool cli_signal_caught(void) {
    return caught != 0;
}

void cli_signal_raise_again(void) {
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}
