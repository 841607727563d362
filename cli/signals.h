/* Turn Ctrl-C, SIGTERM and SIGHUP into a clean cancellation. */
#ifndef YOKE_CLI_SIGNALS_H
#define YOKE_CLI_SIGNALS_H

#include <yoke/context.h>

/* From now on those signals cancel context; with NULL they are only noted. A second Ctrl-C ends
 * the process at once. A signal that the parent had ignored, as nohup does, stays ignored. */
void cli_signals_cancel(yoke_context *context);

bool cli_signal_caught(void);

/* If a signal was caught, die of it: that is how a shell knows to stop its loop or script. */
void cli_signal_raise_again(void);

#endif
