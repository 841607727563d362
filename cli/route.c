#include "route.h"

#include <string.h>

#include "spelling.h"

/* Past this many commands, the options of the later ones must follow their command's name. */
enum { MOST_TABLES = 256 };

static int gather_tables(const cli_command *command, cli_table *tables, int count) {
    if (command->options && count < MOST_TABLES)
        tables[count++].options = command->options;
    for (int i = 0; command->commands && command->commands[i]; i++)
        count = gather_tables(command->commands[i], tables, count);
    return count;
}

/* Remove the first operand from arguments and return it, or NULL. The options of any command in
 * the group may stand before it. */
static const char *take_name(const cli_command *group, char **arguments) {
    cli_table tables[MOST_TABLES + 1] = {{.options = cli_shared_options}};
    gather_tables(group, tables, 1);
    int index = cli_first_operand(tables, arguments);
    if (index < 0)
        return NULL;
    const char *name = arguments[index];
    for (; arguments[index]; index++)
        arguments[index] = arguments[index + 1];
    return name;
}

static bool descend(cli_route *route, const char *name, cli_text *error) {
    cli_guess guess = {.typed = name};
    for (const cli_command *const *command = route->command->commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) {
            route->command = *command;
            cli_text_add(&route->name, " %s", name);
            return true;
        }
        cli_guess_consider(&guess, (*command)->name);
    }
    cli_text_add(error, "unknown command '%.200s'", name);
    cli_guess_suggest(&guess, "", error);
    if (!guess.best)
        cli_text_add(error, "; '%s --help' lists the commands", route->name.chars);
    return false;
}

void cli_route_find(char **arguments, cli_route *route, cli_text *error) {
    *route = (cli_route){.command = &cli_root_command};
    cli_text_add(&route->name, "%s", cli_root_command.name);
    while (route->command->commands) {
        const char *name = take_name(route->command, arguments);
        if (name && !route->asks_for_help && strcmp(name, "help") == 0)
            route->asks_for_help = true;
        else if (!name || !descend(route, name, error))
            return;
    }
}
