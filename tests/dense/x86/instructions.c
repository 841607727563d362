/* The models themselves: against the real instructions where this CPU has them, and against the
 * manual's rules for AMX everywhere. */
#include <math.h>
#include <signal.h>
#include <string.h>

#include "base/numbers.h"
#include "dense/x86/models/arithmetic.h"
#include "dense/x86/models/cpu.h"
#include "dense/x86/models/tiles.h"
#include "dense/x86/probes.h"
#include "support/support.h"

/* The linker's names for what the made-up CPU stands in for. */
unsigned real_features(void) __asm__("__real_yoke_cpu_detect");
int request_real_amx(void) __asm__("__real_yoke_cpu_request_amx");

/* The tiles of a probe, its place in the tables, and places in a configuration. */
enum { SUM = 1, X = 4, Y = 7 };
enum { TDPBSSD, TDPBF16PS, TDPFP16PS };
enum { START_ROW = 1, ROW_BYTES = 16, ROW_COUNTS = 48 };

static bool really_has(unsigned feature) {
    const bool tiles = feature & (YOKE_CPU_AMX | YOKE_CPU_AMX_FP16);
    return real_features() & feature && (!tiles || request_real_amx() == 0);
}

static void set_shape(probe_operands *operands, int rows, int words, int depth) {
    const int shapes[][3] = {{SUM, rows, words}, {X, rows, depth}, {Y, depth, words}};
    operands->configuration[0] = 1;
    for (size_t i = 0; i < YOKE_COUNT(shapes); i++) {
        operands->configuration[ROW_COUNTS + shapes[i][0]] = (uint8_t)shapes[i][1];
        operands->configuration[ROW_BYTES + 2 * shapes[i][0]] = (uint8_t)(4 * shapes[i][2]);
    }
}

/* Exponents stay near the given one, so that sums round. Few digits make ties. */
static uint32_t random_fp32(int exponent, uint64_t *state) {
    const uint32_t bits = bits_of(ldexpf((float)test_uniform(state), exponent));
    return test_random(state) % 2 ? bits : bits & 0xfffff000;
}

static uint32_t random_word(probe_kind kind, int exponent, uint64_t *state) {
    static const uint32_t extremes[] = {0x80008000, 0x7fff7fff, 0xffffffff, 0x80808080, 0x7f7f7f7f};
    const uint32_t bits = (uint32_t)test_random(state);
    switch (kind) {
    case PROBE_BITS:
        return bits % 3 ? bits : extremes[test_random(state) % YOKE_COUNT(extremes)];
    case PROBE_BF16:
        return random_fp32(exponent, state) >> 16 | (random_fp32(exponent, state) & 0xffff0000);
    case PROBE_FP16:
        return bits & (exponent < 0 ? 0x87ff87ff : 0xbfffbfff);
    default:
        return random_fp32(exponent, state);
    }
}

static void fill(probe_operands *operands, probe_kind kind, uint64_t *state) {
    /* The middle ones bring products near FP32's denormals, and values near FP16's limits. */
    static const int exponents[] = {0, 3, 18, -14, -22, -60, -123};
    const int a = exponents[test_random(state) % YOKE_COUNT(exponents)];
    const int b = a == -123 ? 40 : a;
    const bool halves = kind == PROBE_BF16 || kind == PROBE_FP16;
    for (int i = 0; i < 16; i++) {
        for (int j = 0; j < 16; j++) {
            operands->a.words[i][j] = random_word(kind, a, state);
            operands->b.words[i][j] = random_word(kind, b, state);
            operands->sum.words[i][j] = random_word(halves ? PROBE_FP32 : kind, a + b - 2, state);
        }
    }
    set_shape(operands, 1 + (int)(test_random(state) % 16), 1 + (int)(test_random(state) % 16),
              1 + (int)(test_random(state) % 16));
}

/* Nobody has shown that real tiles round each step as the pseudocode does, so allow a few units. */
static void forgive_rounding(const probe_tile *real, probe_tile *modelled) {
    float largest = 0;
    for (int i = 0; i < 256; i++)
        largest = fmaxf(largest, fabsf(real->floats[i / 16][i % 16]));
    for (int i = 0; i < 256; i++)
        if (fabsf(real->floats[i / 16][i % 16] - modelled->floats[i / 16][i % 16]) <=
            0x1p-18F * largest + 0x1p-121F)
            modelled->words[i / 16][i % 16] = real->words[i / 16][i % 16];
}

static void compare(const probe *real, const probe *model) {
    uint64_t state = 1;
    for (int round = 0; round < 300; round++) {
        probe_operands truth = {0};
        fill(&truth, real->inputs, &state);
        probe_operands copy = truth;
        real->run(&truth);
        model->run(&copy);
        if (real == &real_512[TDPBF16PS] || real == &real_512[TDPFP16PS])
            forgive_rounding(&truth.sum, &copy.sum);
        if (memcmp(truth.sum.words, copy.sum.words, sizeof truth.sum.words) != 0)
            fail_msg("%s differs from its model in round %d", real->name, round);
        assert_memory_equal(&truth, &copy, sizeof truth);
    }
}

static void compare_feature(void **state) {
    const unsigned feature = *(const unsigned *)*state;
    if (!really_has(feature)) {
        print_message("this CPU lacks them\n");
        skip();
    }
    const bool narrow = feature == YOKE_CPU_AVX_VNNI;
    const probe *model = narrow ? modelled_256 : modelled_512;
    for (const probe *real = narrow ? real_256 : real_512; real->name; real++, model++)
        if (real->needs == feature)
            compare(real, model);
}

static sigjmp_buf after_signal;

static void leave(int number) {
    siglongjmp(after_signal, number);
}

static bool hardware_faults(probe_operands operands) {
    struct sigaction illegal;
    struct sigaction protection;
    sigaction(SIGILL, &(struct sigaction){.sa_handler = leave}, &illegal);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave}, &protection);
    volatile bool faulted = true;
    if (sigsetjmp(after_signal, 1) == 0) {
        real_512[TDPBSSD].run(&operands);
        faulted = false;
    }
    sigaction(SIGILL, &illegal, NULL);
    sigaction(SIGSEGV, &protection, NULL);
    return faulted;
}

static const char *fault_of(void (*run)(probe_operands *), probe_operands operands) {
    static jmp_buf handler;
    model_cpu.handler = &handler;
    model_cpu.fault = "none";
    if (setjmp(handler) == 0)
        run(&operands);
    model_cpu.handler = NULL;
    return model_cpu.fault;
}

static void bad_configurations_fault(void **state) {
    (void)state;
    static const struct {
        int place, value;
        const char *fault;
    } changes[] = {
        {0, 1, "none"},
        {0, 0, "no configuration"},
        {0, 200, "unknown palette"},
        {2, 1, "reserved"},
        {15, 1, "reserved"},
        {ROW_BYTES + 16, 4, "reserved"},
        {ROW_COUNTS + 8, 1, "reserved"},
        {63, 1, "reserved"},
        {ROW_COUNTS + SUM, 17, "too large"},
        {ROW_BYTES + 2 * SUM, 68, "too large"},
        {ROW_BYTES + 2 * SUM + 1, 1, "too large"},
        {ROW_COUNTS, 4, "only one size"},
        {ROW_BYTES, 4, "only one size"},
        {ROW_BYTES + 2 * SUM, 42, "whole words"},
        {START_ROW, 8, "starting row"},
        {ROW_COUNTS + X, 9, "do not match"},
        {ROW_COUNTS + Y, 9, "do not match"},
        {ROW_BYTES + 2 * Y, 64, "do not match"},
    };
    const bool real = really_has(YOKE_CPU_AMX);
    for (size_t i = 0; i < YOKE_COUNT(changes); i++) {
        probe_operands operands = {0};
        set_shape(&operands, 8, 10, 12);
        operands.configuration[changes[i].place] = (uint8_t)changes[i].value;
        assert_contains(fault_of(modelled_512[TDPBSSD].run, operands), changes[i].fault);
        if (real && hardware_faults(operands) != (i > 0))
            fail_msg("the hardware differs on byte %d as %d", changes[i].place, changes[i].value);
    }
}

static void name_a_tile_twice(probe_operands *operands) {
    model_ldtilecfg(operands->configuration);
    model_tile_dot(MODEL_I8, SUM, X, X);
}

static void name_an_empty_tile(probe_operands *operands) {
    model_ldtilecfg(operands->configuration);
    model_tilezero(0);
}

static void misuse_faults(void **state) {
    (void)state;
    probe_operands operands = {0};
    set_shape(&operands, 16, 16, 16);
    assert_contains(fault_of(name_a_tile_twice, operands), "twice");
    assert_contains(fault_of(name_an_empty_tile, operands), "not configured");
    const unsigned features = model_cpu.features;
    model_reset(YOKE_CPU_AMX);
    assert_contains(fault_of(modelled_512[TDPBSSD].run, operands), "permission");
    model_cpu.amx_granted = true;
    assert_contains(fault_of(modelled_512[TDPFP16PS].run, operands), "lacks");
    model_cpu.features = features;
}

/* One entry of a product of depth two. A word's low half comes first. */
static float dot(int instruction, float sum, const uint32_t x[2], const uint32_t y[2]) {
    probe_operands operands = {
        .sum.floats = {{sum}}, .a.words = {{x[0], x[1]}}, .b.words = {{y[0]}, {y[1]}}};
    set_shape(&operands, 1, 1, 2);
    modelled_512[instruction].run(&operands);
    return operands.sum.floats[0][0];
}

#define WORDS(...) ((const uint32_t[2]){__VA_ARGS__})

static void tiles_round_as_the_manual_says(void **state) {
    (void)state;
    enum { ONE = 0x3f80, TIE = 0x3380 /* 2^-24 */, LARGE = 0x7e80, SMALL = 0x1f80 /* 2^-64 */ };
    const uint32_t *ones = WORDS(ONE * 0x10001U, ONE * 0x10001U);
    /* A tie goes to even, but the two ties in the high halves meet each other first. */
    assert_true(dot(TDPBF16PS, 0, WORDS(ONE, TIE), ones) == 1);
    assert_true(dot(TDPBF16PS, 0, WORDS(ONE | TIE << 16, TIE << 16), ones) == 1 + 0x1p-23F);
    assert_true(dot(TDPBF16PS, 1, WORDS(TIE, TIE), ones) == 1 + 0x1p-23F);
    /* Denormal BF16, products and sums are zero. Denormal FP16 is not. */
    assert_true(dot(TDPBF16PS, 0, WORDS(0x007f), WORDS(LARGE)) == 0);
    assert_true(dot(TDPBF16PS, 0, WORDS(SMALL), WORDS(SMALL)) == 0);
    assert_true(dot(TDPBF16PS, 0x1p-127F, WORDS(0), WORDS(0)) == 0);
    assert_true(dot(TDPFP16PS, 0, WORDS(0x0001), WORDS(0xc000)) == -0x1p-23F);
}

int main(void) {
    static unsigned features[] = {YOKE_CPU_AVX_VNNI,    YOKE_CPU_AVX512, YOKE_CPU_AVX512_VNNI,
                                  YOKE_CPU_AVX512_BF16, YOKE_CPU_AMX,    YOKE_CPU_AMX_FP16};
    model_cpu.amx_granted = true;
    const struct CMUnitTest tests[] = {
        {"models_match_real_avx_vnni", compare_feature, NULL, NULL, &features[0]},
        {"models_match_real_avx512", compare_feature, NULL, NULL, &features[1]},
        {"models_match_real_avx512_vnni", compare_feature, NULL, NULL, &features[2]},
        {"models_match_real_avx512_bf16", compare_feature, NULL, NULL, &features[3]},
        {"models_match_real_amx", compare_feature, NULL, NULL, &features[4]},
        {"models_match_real_amx_fp16", compare_feature, NULL, NULL, &features[5]},
        cmocka_unit_test(bad_configurations_fault),
        cmocka_unit_test(misuse_faults),
        cmocka_unit_test(tiles_round_as_the_manual_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
