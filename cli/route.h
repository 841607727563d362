/* Follow the first words of a command line down the tree of commands. */
#ifndef YOKE_CLI_ROUTE_H
#define YOKE_CLI_ROUTE_H

#include "commands.h"

typedef struct {
    const cli_command *command; /* a group, if the words stop short or one is wrong */
    cli_text name;              /* in full, such as "yoke tensor cp" */
    bool asks_for_help;         /* "help" stood before a name */
} cli_route;

/* Removes the names from arguments, which ends with NULL. A wrong name goes to error. */
void cli_route_find(char **arguments, cli_route *route, cli_text *error);

#endif
