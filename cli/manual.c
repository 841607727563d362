/* The build's tool that writes a man page for every command: write_manual FOLDER DATE */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "help.h"
#include "values.h"

/* Those that no option stands for. */
static const struct {
    const char *name;
    const char *meaning;
} variables[] = {
    {"YOKE_CACHE_DIR", "where tuning and compiled kernels are kept, instead of XDG_CACHE_HOME"},
    {"YOKE_CC", "the compiler that builds kernels for the CPU"},
    {"YOKE_CUDA_PATH", "the only folders in which to look for NVRTC, cuBLAS and cuSOLVER"},
    {"YOKE_ISA", "the highest instruction set to use"},
};

typedef struct {
    FILE *file;
    const cli_command *command;
    const char *words;  /* such as "yoke tensor cp" */
    const char *name;   /* such as "yoke-tensor-cp" */
    const char *parent; /* its group's name; NULL for yoke itself */
} page;

/* Write text so that roff shows it as it is. */
static void put_text(FILE *file, const char *text) {
    static const char special[] = "\\-'`^~";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
    for (const char *at = text; *at; at++) {
        const char *found = strchr(special, *at);
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", file);
        if (found)
            fputs(escapes[found - special], file);
        else
            fputc(*at, file);
    }
}

/* Write form, with each % standing for the next text, escaped. */
static void put(const page *out, const char *form, ...) {
    va_list texts;
    va_start(texts, form);
    for (; *form; form++) {
        if (*form == '%')
            put_text(out->file, va_arg(texts, const char *));
        else
            fputc(*form, out->file);
    }
    va_end(texts);
}

static void put_opening(const page *out, const char *date) {
    cli_text title = {0};
    for (const char *letter = out->name; *letter; letter++)
        cli_text_add(&title, "%c", toupper((unsigned char)*letter));
    fprintf(out->file, ".TH %s 1 %s \"Yoke %s\" \"User Commands\"\n", title.chars, date,
            yoke_version());
    put(out, ".nh\n.ad l\n.SH NAME\n% \\- %\n", out->name, out->command->summary);
    put(out, ".SH SYNOPSIS\n\\fB%\\fR %\n", out->words, out->command->usage);
    put(out, ".SH DESCRIPTION\n%", out->command->description);
}

static void put_commands(const page *out) {
    const cli_command *const *command = out->command->commands;
    if (command)
        put(out, ".SH COMMANDS\n");
    for (; command && *command; command++)
        put(out, ".TP\n\\fB%\\fR\n%; see \\fB%\\-%\\fR(1)\n", (*command)->name, (*command)->summary,
            out->name, (*command)->name);
}

static void put_option(const page *out, const cli_option *option) {
    put(out, ".TP\n");
    if (option->letter)
        put(out, "\\fB\\-%\\fR, ", (char[]){option->letter, 0});
    put(out, "\\fB\\-\\-%\\fR", option->name);
    if (option->value_name)
        put(out, " \\fI%\\fR", option->value_name);
    put(out, "\n%\n", option->help);
    if (option->choice) {
        cli_text choices = {0};
        cli_list_choices(option, &choices);
        put(out, ".br\n\\fI%\\fR is %\n", option->value_name, choices.chars);
    }
}

static void put_options(const page *out, const char *heading, const cli_option *options) {
    if (options)
        put(out, ".SH %\n", heading);
    for (; options && options->name; options++)
        put_option(out, options);
}

static void put_environment(const page *out) {
    put(out, ".SH ENVIRONMENT\n");
    for (const cli_option *option = cli_shared_options; option->name; option++) {
        if (option->variable)
            put(out, ".TP\n.B %\nthe default of \\fB\\-\\-%\\fR\n", option->variable, option->name);
    }
    for (size_t i = 0; i < sizeof variables / sizeof variables[0]; i++)
        put(out, ".TP\n.B %\n%\n", variables[i].name, variables[i].meaning);
}

static void put_closing(const page *out) {
    put(out, ".SH EXIT STATUS\n");
    for (int code = 0; cli_exit_meanings[code]; code++) {
        fprintf(out->file, ".TP\n.B %d\n", code);
        put(out, "%\n", cli_exit_meanings[code]);
    }
    put(out, ".SH EXAMPLES\n.EX\n%.EE\n.SH SEE ALSO\n", out->command->examples);
    if (out->parent)
        put(out, "\\fB%\\fR(1)\n.PP\n", out->parent);
    put(out, "The full manual is installed in \\fIshare/doc/yoke\\fR.\n");
}

static bool write_page(page *out, const char *folder, const char *date) {
    cli_text path = {0};
    cli_text_add(&path, "%s/%s.1", folder, out->name);
    out->file = fopen(path.chars, "w");
    if (out->file) {
        put_opening(out, date);
        put_commands(out);
        put_options(out, "OPTIONS", out->command->options);
        put_options(out, "OPTIONS OF EVERY COMMAND", cli_shared_options);
        if (!out->parent)
            put_environment(out);
        put_closing(out);
        bool failed = ferror(out->file);
        if (fclose(out->file) == 0 && !failed)
            return true;
    }
    fprintf(stderr, "cannot write %s: %s\n", path.chars, strerror(errno));
    return false;
}

static bool write_pages(page *out, const char *folder, const char *date) {
    bool written = write_page(out, folder, date);
    const cli_command *const *command = out->command->commands;
    for (; written && command && *command; command++) {
        cli_text name = {0};
        cli_text words = {0};
        cli_text_add(&name, "%s-%s", out->name, (*command)->name);
        cli_text_add(&words, "%s %s", out->words, (*command)->name);
        page below = {
            .command = *command, .name = name.chars, .words = words.chars, .parent = out->name};
        written = write_pages(&below, folder, date);
    }
    return written;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: write_manual FOLDER DATE\n", stderr);
        return 2;
    }
    const char *name = cli_root_command.name;
    page top = {.command = &cli_root_command, .name = name, .words = name};
    return write_pages(&top, argv[1], argv[2]) ? 0 : 1;
}
