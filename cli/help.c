#include "help.h"

#include <string.h>

#include "values.h"

#define HELP_COLUMN 28

const char *const cli_exit_meanings[] = {"done and verified", "the computation failed",
                                         "bad usage or input", NULL};

static void print_options(const cli_option *options) {
    for (const cli_option *option = options; option && option->name; option++) {
        cli_text left = {0};
        if (option->letter)
            cli_text_add(&left, "  -%c, ", option->letter);
        cli_text_add(&left, "%*s--%s %s", option->letter ? 0 : 6, "", option->name,
                     option->value_name ? option->value_name : "");
        printf("%-*s %s\n", HELP_COLUMN - 1, left.chars, option->help);
        if (option->choice) {
            cli_text choices = {0};
            cli_list_choices(option, &choices);
            printf("%*s%s is %s\n", HELP_COLUMN, "", option->value_name, choices.chars);
        }
    }
}

static void print_commands(const cli_command *const *commands) {
    int width = 0;
    for (int i = 0; commands[i]; i++) {
        int length = (int)strlen(commands[i]->name);
        width = length > width ? length : width;
    }
    puts("Commands:");
    for (int i = 0; commands[i]; i++)
        printf("  %-*s  %s\n", width, commands[i]->name, commands[i]->summary);
}

void cli_print_help(const cli_route *route) {
    const cli_command *command = route->command;
    printf("Usage: %s %s\n\n%s\n", route->name.chars, command->usage, command->description);
    if (command->commands)
        print_commands(command->commands);
    puts(command->commands ? "\nOptions of every command:" : "Options:");
    print_options(command->options);
    print_options(cli_shared_options);
    printf("\nExamples:\n%s", command->examples);
    if (command != &cli_root_command)
        return;
    printf("\nExit code");
    for (int code = 0; cli_exit_meanings[code]; code++)
        printf(" %d: %s.", code, cli_exit_meanings[code]);
    putchar('\n');
}
