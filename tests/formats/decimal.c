/* Numbers against the C library's strtod() and printf(). */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cases.h"
#include "formats/decimal.h"

#ifdef YOKE_SANITIZED
#define CASES 50000
#else
#define CASES 1000000
#endif

static yoke_powers powers;
static char text[4096];

static double random_double(uint64_t *seed) {
    double value = NAN;
    while (!isfinite(value)) {
        uint64_t bits = test_random(seed);
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}

static bool same(double one, double other) {
    return one == other && signbit(one) == signbit(other);
}

static void check_parse(void) {
    char *end = NULL;
    double expected = strtod(text, &end);
    double value = 0;
    const char *stop = yoke_parse_double(&powers, text, '.', &value);
    if (isinf(expected) || end == text ? stop != NULL : stop != end || !same(value, expected))
        fail_msg("%s gave %a, not %a", text, value, expected);
}

static void parses_printed_doubles(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int index = 0; index < CASES; index++) {
        snprintf(text, sizeof text, "%.*e", index % 26, random_double(&seed));
        check_parse();
        snprintf(text, sizeof text, "%.*f", index % 26,
                 ldexp(test_uniform(&seed), index % 90 - 30));
        check_parse();
    }
}

static void parses_random_digits(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int index = 0; index < CASES; index++) {
        int length = 2 + (int)(test_random(&seed) % 24);
        for (int place = 0; place < length; place++)
            text[place] = (index % 2 ? "0123456789" : "0000099995")[test_random(&seed) % 10];
        text[test_random(&seed) % (unsigned)length] = '.';
        snprintf(text + length, 16, "e%d", (int)(test_random(&seed) % 720) - 370);
        check_parse();
    }
}

/* A long double holds the midpoint of two doubles, and printf() gives all its digits. */
static void breaks_ties_as_strtod_does(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int index = 0; index < CASES / 50; index++) {
        double below =
            index % 2 ? random_double(&seed) : ldexp(test_uniform(&seed), 48 + index % 25);
        long double tie = ((long double)below + nextafter(below, 0)) / 2;
        snprintf(text, sizeof text, "%.*Le", 15 + index % 8, tie);
        check_parse();
        snprintf(text, sizeof text, "%.900Le", tie);
        check_parse();
        strchr(text, 'e')[-1] = '1';
        check_parse();
    }
}

static void parses_edge_cases(void **state) {
    (void)state;
    static const char *const cases[] = {
        "0",
        "-0.0",
        "+1",
        "1.",
        ".5",
        ".",
        "-",
        "e5",
        "1e",
        "1e+",
        "1e400",
        "-1e400",
        "1e-400",
        "0e999999999999999999999",
        "1e999999999999999999999",
        "1e-999999999999999999999",
        "9007199254740993",
        "18446744073709551616",
        "1.7976931348623158e308",
        "1.797693134862316e308",
        "2.2250738585072011e-308",
        "4.9e-324",
        "2.4703282292062327e-324",
        "2.4703282292062328e-324",
        "0.000000000000000000000000000000",
        "1e23",
        "1..2",
    };
    for (size_t index = 0; index < YOKE_COUNT(cases); index++) {
        snprintf(text, sizeof text, "%s", cases[index]);
        check_parse();
    }
    snprintf(text, sizeof text, "0.%02000de2001", 15);
    check_parse();
}

static size_t significant_digits(void) {
    size_t count = 0;
    size_t zeros = 0;
    for (const char *next = text; *next && *next != 'e'; next++) {
        if (*next >= '1' && *next <= '9') {
            count += 1 + (count ? zeros : 0);
            zeros = 0;
        }
        zeros += *next == '0';
    }
    return count;
}

static void check_print(double value) {
    *yoke_print_double(&powers, value, text) = '\0';
    if (!same(strtod(text, NULL), value) || strlen(text) > YOKE_LONGEST_DOUBLE_TEXT)
        fail_msg("%a was printed as %s", value, text);
    char shorter[64];
    int digits = (int)significant_digits();
    snprintf(shorter, sizeof shorter, "%.*e", (digits - 2) & 31, value);
    if (digits > 1 && strtod(shorter, NULL) == value)
        fail_msg("%s is longer than %s", text, shorter);
}

static void prints_the_shortest_exact_text(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (int index = 0; index < CASES / 2; index++) {
        check_print(random_double(&seed));
        check_print(ldexp(test_uniform(&seed), index % 80 - 20));
        check_print((double)(test_random(&seed) % 1000000) / 1000);
    }
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        check_print(ldexp(1, exponent));
        check_print(nextafter(ldexp(1, exponent), 0));
        check_print(ldexp(exponent + 1075, -1074));
    }
}

static void prints_as_python_does(void **state) {
    (void)state;
    static const char *const cases[] = {"0.0",
                                        "-0.0",
                                        "1.0",
                                        "0.1",
                                        "1200.0",
                                        "0.0001",
                                        "1e-05",
                                        "1.5e-07",
                                        "1e+16",
                                        "1e+23",
                                        "9007199254740992.0",
                                        "5e-324",
                                        "1.7976931348623157e+308",
                                        "-2.2250738585072014e-308"};
    for (size_t index = 0; index < YOKE_COUNT(cases); index++) {
        *yoke_print_double(&powers, strtod(cases[index], NULL), text) = '\0';
        assert_string_equal(text, cases[index]);
    }
}

int main(void) {
    yoke_powers_fill(&powers);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parses_printed_doubles),         cmocka_unit_test(parses_random_digits),
        cmocka_unit_test(breaks_ties_as_strtod_does),     cmocka_unit_test(parses_edge_cases),
        cmocka_unit_test(prints_the_shortest_exact_text), cmocka_unit_test(prints_as_python_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
