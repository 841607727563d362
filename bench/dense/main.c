/* The dense benchmark: reads the filters, then runs the cases that they select. */
#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"

typedef struct {
    int pattern_count;
    const char *patterns[MOST_SIZES];
    int size_count;
    int64_t sizes[MOST_SIZES + 1];
    int64_t largest;
    int threads;
} filters;

static _Noreturn void show_usage(int status) {
    fputs("Usage: bench_dense_speed [CASE...] [N...] [OPTION...]\n"
          "A CASE may hold wildcards. Sizes N replace each case's own.\n"
          "  --up-to N      leave out larger sizes\n"
          "  --precision P  start from this precision\n"
          "  --nb NB        the panel width\n"
          "  --threads N    for Yoke and the peers\n"
          "  --repeats N    exactly this many timed samples\n"
          "  --no-peers     time only Yoke\n"
          "Cases:",
          stderr);
    for (const bench_case *work = bench_cases; work->name; work++)
        fprintf(stderr, " %s", work->name);
    fputc('\n', stderr);
    exit(status);
}

static int parse_count(const char *text) {
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > 1000000)
        bench_fail("'%s' is not a number from 1 to 1000000", text);
    return (int)count;
}

static yoke_precision parse_precision(const char *text) {
    for (yoke_precision precision = 0; yoke_precision_name(precision); precision++)
        if (strcmp(text, yoke_precision_name(precision)) == 0)
            return precision;
    bench_fail("'%s' is not a precision", text);
}

static void parse_option(const char *name, const char *value, settings *chosen, filters *wanted) {
    if (!value)
        show_usage(2);
    if (strcmp(name, "--precision") == 0)
        chosen->precision = parse_precision(value);
    else if (strcmp(name, "--nb") == 0)
        chosen->panel_width = parse_count(value);
    else if (strcmp(name, "--repeats") == 0)
        chosen->repeats = parse_count(value);
    else if (strcmp(name, "--threads") == 0)
        wanted->threads = parse_count(value);
    else if (strcmp(name, "--up-to") == 0)
        wanted->largest = parse_count(value);
    else
        show_usage(2);
}

static void add_filter(const char *word, filters *wanted) {
    if (wanted->size_count == MOST_SIZES || wanted->pattern_count == MOST_SIZES)
        bench_fail("at most %d sizes or cases may be named", MOST_SIZES);
    if (isdigit((unsigned char)word[0])) {
        wanted->sizes[wanted->size_count++] = parse_count(word);
        return;
    }
    const bench_case *work = bench_cases;
    while (work->name && fnmatch(word, work->name, 0) != 0)
        work++;
    if (!work->name)
        show_usage(2);
    wanted->patterns[wanted->pattern_count++] = word;
}

static void parse_arguments(char **words, settings *chosen, filters *wanted) {
    for (; *words; words++) {
        if (strcmp(*words, "--help") == 0) {
            show_usage(0);
        } else if (strcmp(*words, "--no-peers") == 0) {
            chosen->no_peers = true;
        } else if (**words == '-') {
            parse_option(words[0], words[1], chosen, wanted);
            words++;
        } else {
            add_filter(*words, wanted);
        }
    }
}

static bool is_selected(const filters *wanted, const bench_case *work) {
    for (int index = 0; index < wanted->pattern_count; index++)
        if (fnmatch(wanted->patterns[index], work->name, 0) == 0)
            return true;
    return wanted->pattern_count == 0;
}

/* The other rows then compare with one library alone, which this row makes plain. */
static void show_missing_peers(const settings *chosen) {
    for (int peer = 0; peer < PEER_COUNT; peer++)
        if (!chosen->peers[peer].loaded)
            bench_print(
                (bench_row){"every dense case", chosen->peers[peer].name, NAN, NAN, .unit = "s"});
}

int main(int count, char **words) {
    (void)count;
    settings chosen = {0};
    filters wanted = {.largest = INT64_MAX};
    parse_arguments(words + 1, &chosen, &wanted);
    if (!chosen.no_peers) {
        peers_load(chosen.peers);
        show_missing_peers(&chosen);
    }
    yoke_context_options options = {.threads = wanted.threads};
    yoke_status status = yoke_context_create(&options, &chosen.context);
    bench_require(chosen.context, status);
    bench_require(chosen.context, yoke_context_start(chosen.context));
    for (const bench_case *work = bench_cases; work->name; work++)
        for (const int64_t *n = wanted.size_count ? wanted.sizes : work->sizes; *n; n++)
            if (is_selected(&wanted, work) && *n <= wanted.largest)
                work->run(&chosen, work, *n);
    yoke_context_destroy(chosen.context);
    return 0;
}
