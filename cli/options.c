/* Walk the arguments one item at a time: an operand, or an option with its value. */
#include "options.h"

#include <ctype.h>
#include <string.h>

#include "spelling.h"

typedef struct {
    const cli_table *tables;
    char *const *next;
    bool only_operands;
} cursor;

typedef struct {
    char *text;
    bool is_option;
    int name_length;          /* of the option as typed, dashes included */
    const cli_option *option; /* NULL if there is no such option */
    void *settings;
    const char *value; /* NULL if none was given */
} item;

/* "-" and negative numbers are values. */
static bool looks_like_option(const char *text) {
    return text[0] == '-' && text[1] && text[1] != '.' && !isdigit((unsigned char)text[1]);
}

/* Does the item name this option? If so, note any value that is joined to the name. */
static bool matches(const cli_option *option, item *found) {
    const char *text = found->text;
    size_t length = strlen(option->name);
    const char *rest = NULL;
    if (text[1] == '-') {
        if (found->name_length == (int)length + 2 && strncmp(text + 2, option->name, length) == 0)
            rest = text + found->name_length;
    } else if (text[1] == option->letter) {
        /* Not -nb for -n with the value "b", nor -output for -o with "utput". */
        bool is_word = found->name_length > 2;
        for (int i = 2; i < found->name_length; i++)
            is_word &= isalpha((unsigned char)text[i]) != 0;
        rest = is_word ? NULL : text + 2;
    }
    if (!rest)
        return false;
    found->name_length = (int)(rest - text);
    if (*rest)
        found->value = rest + (*rest == '=');
    return true;
}

static void look_up(const cli_table *tables, item *found) {
    found->name_length = (int)strcspn(found->text, "=");
    for (const cli_table *table = tables; table->options; table++) {
        for (const cli_option *option = table->options; option->name; option++) {
            if (matches(option, found)) {
                found->option = option;
                found->settings = table->settings;
                return;
            }
        }
    }
}

static bool next_item(cursor *at, item *found) {
    if (!at->only_operands && *at->next && strcmp(*at->next, "--") == 0) {
        at->only_operands = true;
        at->next++;
    }
    if (!*at->next)
        return false;
    *found = (item){.text = *at->next++};
    found->is_option = !at->only_operands && looks_like_option(found->text);
    if (found->is_option)
        look_up(at->tables, found);
    bool wants_value = found->option && found->option->value_name && !found->value;
    if (wants_value && *at->next && !looks_like_option(*at->next))
        found->value = *at->next++;
    return true;
}

int cli_first_operand(const cli_table *tables, char *const *arguments) {
    cursor at = {.tables = tables, .next = arguments};
    for (item found; next_item(&at, &found);) {
        if (!found.is_option)
            return (int)(at.next - arguments) - 1;
    }
    return -1;
}

static void explain_unknown(const cli_table *tables, const item *found, cli_text *error) {
    cli_text name = {0};
    cli_text_add(&name, "%.*s", found->name_length, found->text);
    cli_guess guess = {.typed = name.chars + strspn(name.chars, "-")};
    for (const cli_table *table = tables; table->options; table++) {
        for (const cli_option *option = table->options; option->name; option++) {
            cli_guess_consider(&guess, option->name);
            if (option->letter && tolower(guess.typed[0]) == option->letter && !guess.typed[1])
                guess = (cli_guess){.typed = guess.typed, .best = option->name};
        }
    }
    cli_text_add(error, "unknown option '%s'", name.chars);
    cli_guess_suggest(&guess, "--", error);
}

static void store(const item *found, cli_text *error) {
    const cli_option *option = found->option;
    void *field = (char *)found->settings + option->offset;
    cli_text expected = {0};
    if (!option->value_name && !found->value)
        *(bool *)field = true;
    else if (!option->value_name)
        cli_text_add(error, "%.*s takes no value", found->name_length, found->text);
    else if (!found->value || !*found->value)
        cli_text_add(error, "%.*s needs a value", found->name_length, found->text);
    else if (!option->parse(option, found->value, field, &expected))
        cli_text_add(error, "%.*s cannot be '%.200s': expected %s", found->name_length, found->text,
                     found->value, expected.chars);
}

int cli_parse(const cli_table *tables, char **arguments, cli_text *error) {
    int operand_count = 0;
    cursor at = {.tables = tables, .next = arguments};
    for (item found; next_item(&at, &found);) {
        cli_text mistake = {0};
        if (!found.is_option)
            arguments[operand_count++] = found.text;
        else if (found.option)
            store(&found, &mistake);
        else
            explain_unknown(tables, &found, &mistake);
        if (!error->length)
            *error = mistake;
    }
    arguments[operand_count] = NULL;
    return operand_count;
}

cli_place cli_locate(const cli_table *tables, char *const *arguments, char *word) {
    cli_place place = {.partial = {word, word}};
    cursor at = {.tables = tables, .next = arguments};
    item last = {0};
    while (next_item(&at, &last))
        place.operands_before += !last.is_option;
    place.may_be_option = !at.only_operands;
    if (at.only_operands)
        return place;
    if (looks_like_option(word)) {
        item joined = {.text = word};
        look_up(tables, &joined);
        if (joined.value) {
            place.option = joined.option;
            place.partial.rest = joined.value;
        }
    } else if (last.option && last.option->value_name && !last.value) {
        place.option = last.option;
    }
    return place;
}
