/* Guess which of several names a misspelt word was meant to be. */
#ifndef YOKE_CLI_SPELLING_H
#define YOKE_CLI_SPELLING_H

#include "text.h"

/* Start with only typed set, then offer every name. */
typedef struct {
    const char *typed;
    const char *best; /* NULL while no name is close */
    size_t distance;
} cli_guess;

void cli_guess_consider(cli_guess *guess, const char *name);

/* Add "; did you mean 'PREFIXname'?" to message, if a name was close. */
void cli_guess_suggest(const cli_guess *guess, const char *prefix, cli_text *message);

#endif
