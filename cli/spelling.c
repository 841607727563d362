/* Closeness is the optimal string alignment distance: the fewest insertions, deletions,
 * replacements and swaps of neighbours that turn one word into the other, in any letter case. */
#include "spelling.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define LONGEST_WORD 32

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    /* d[i][j] is the distance between the first i letters of a and the first j of b. */
    size_t d[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            d[i][j] = least(least(d[i - 1][j], d[i][j - 1]) + 1,
                            d[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                d[i][j] = least(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[a_length][b_length];
}

void cli_guess_consider(cli_guess *guess, const char *name) {
    size_t typed_length = strlen(guess->typed);
    size_t name_length = strlen(name);
    if (typed_length > LONGEST_WORD || name_length > LONGEST_WORD)
        return;
    size_t edits = distance(guess->typed, typed_length, name, name_length);
    bool abbreviates = typed_length >= 3 && strncasecmp(guess->typed, name, typed_length) == 0;
    if (abbreviates)
        edits = least(edits, 1);
    if (edits <= name_length / 3 && (!guess->best || edits < guess->distance)) {
        guess->best = name;
        guess->distance = edits;
    }
}

void cli_guess_suggest(const cli_guess *guess, const char *prefix, cli_text *message) {
    if (guess->best)
        cli_text_add(message, "; did you mean '%s%s'?", prefix, guess->best);
}
