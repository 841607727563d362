/* What --help prints. */
#ifndef YOKE_CLI_HELP_H
#define YOKE_CLI_HELP_H

#include "route.h"

/* The meaning of each exit code from 0, ending with NULL. */
extern const char *const cli_exit_meanings[];

void cli_print_help(const cli_route *route);

#endif
