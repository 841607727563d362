/* A machine that computes, against results that are exact in binary. */
#include <math.h>

#include "machines.h"

typedef struct {
    yoke_context *context;
    yoke_device *card;
    yoke_stream *stream;
} bench;

static int set_up(void **state) {
    static bench own;
    own.context = simulate(MACHINE("", ", 'fp64_flops': 1e12, 'fp16_flops': 1e12", ""),
                           (yoke_context_options){.threads = 1});
    own.card = open_card(own.context, 0);
    own.stream = &own.card->streams[YOKE_LANE_COMPUTE];
    *state = &own;
    return 0;
}

static int tear_down(void **state) {
    yoke_context_destroy(((bench *)*state)->context);
    return 0;
}

static void *upload(bench *own, const void *values, size_t bytes) {
    void *address = NULL;
    assert_ok(own->context, yoke_device_allocate(own->card, bytes, &address));
    assert_ok(own->context, yoke_device_write(own->card, address, values, bytes));
    return address;
}

static void assert_holds(bench *own, const void *address, const void *expected, size_t bytes) {
    char found[256];
    assert_int_equal(own->card->backend->finish(own->stream), YOKE_OK);
    assert_ok(own->context, yoke_device_read(own->card, found, address, bytes));
    assert_memory_equal(found, expected, bytes);
}

#define UPLOAD(own, type, ...) upload(own, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define ASSERT_HOLDS(own, address, type, ...)                                                      \
    assert_holds(own, address, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void a_kernel_takes_effect_when_it_ends(void **state) {
    bench *own = *state;
    yoke_program *program = NULL;
    assert_ok(own->context,
              yoke_program_create(own->context, "scale",
                                  "yoke_kernel void scale(yoke_global float *x, float a) {"
                                  "    x[yoke_global_id(0)] *= a; }",
                                  &program));
    float *x = UPLOAD(own, float, 1, 2);
    yoke_argument arguments[] = {yoke_address(x), yoke_float(3)};
    yoke_launch launch = {program, "scale", {2}, {2}, arguments, 2, .flops = 1e9};
    assert_int_equal(yoke_stream_launch(own->stream, &launch), YOKE_OK);
    arguments[1] = yoke_float(0);
    float early = 0;
    assert_ok(own->context, yoke_device_read(own->card, &early, x, sizeof early));
    assert_true(early == 1);
    ASSERT_HOLDS(own, x, float, 3, 6);
    yoke_program_destroy(program);
}

static void products_read_each_type_and_layout(void **state) {
    bench *own = *state;
    /* A = [1 -2; 0.5 2^-24] and B = [2; 4]. */
    yoke_gemm job = {YOKE_TYPE_FP16,
                     2,
                     1,
                     2,
                     -1,
                     UPLOAD(own, uint16_t, 0x3C00, 0x3800, 0xC000, 0x0001),
                     UPLOAD(own, uint16_t, 0x4000, 0x4400),
                     UPLOAD(own, float, 10, 1),
                     2,
                     2,
                     .c_leading = 2};
    assert_int_equal(own->card->backend->gemm(own->stream, &job), YOKE_OK);
    ASSERT_HOLDS(own, job.c, float, 16, -0x1p-22F);
    /* A = [1 2; 3 4], stored by rows, and B = [2; 4], stored as a row with a gap. */
    job = (yoke_gemm){YOKE_TYPE_BF16,
                      2,
                      1,
                      2,
                      1,
                      UPLOAD(own, uint16_t, 0x3F80, 0x4000, 0x4040, 0x4080),
                      UPLOAD(own, uint16_t, 0x4000, 0, 0, 0x4080),
                      UPLOAD(own, float, 0, 0),
                      2,
                      3,
                      2,
                      true,
                      .b_transposed = true};
    assert_int_equal(own->card->backend->gemm(own->stream, &job), YOKE_OK);
    ASSERT_HOLDS(own, job.c, float, 10, 22);
}

static void triangles_are_solved_from_either_end(void **state) {
    bench *own = *state;
    const double *t = UPLOAD(own, double, 2, 3, 5, 4);
    /* Each right-hand side is op(T) [1; 2]. */
    static const double sides[2][2][2] = {{{2, 11}, {8, 8}}, {{12, 8}, {2, 13}}};
    for (int kind = 0; kind < 4; kind++) {
        yoke_trsm job = {YOKE_TYPE_FP64,
                         2,
                         1,
                         t,
                         upload(own, sides[kind / 2][kind % 2], 16),
                         2,
                         2,
                         .upper = kind / 2,
                         .transposed = kind % 2};
        assert_int_equal(own->card->backend->trsm(own->stream, &job), YOKE_OK);
        ASSERT_HOLDS(own, job.b, double, 1, 2);
    }
    yoke_trsm job = {YOKE_TYPE_FP64, 2, 1, t, UPLOAD(own, double, 1, 5), 2, 2, .unit = true};
    assert_int_equal(own->card->backend->trsm(own->stream, &job), YOKE_OK);
    ASSERT_HOLDS(own, job.b, double, 1, 2);
}

static void a_panel_is_factored_with_pivots(void **state) {
    bench *own = *state;
    yoke_getrf job = {YOKE_TYPE_FP32,
                      3,
                      2,
                      UPLOAD(own, float, 1, -4, 2, 0, 8, 4),
                      3,
                      .pivots = UPLOAD(own, int32_t, 0, 0)};
    assert_int_equal(own->card->backend->getrf(own->stream, &job), YOKE_OK);
    ASSERT_HOLDS(own, job.a, float, -4, -0.5F, -0.25F, 8, 8, 0.25F);
    ASSERT_HOLDS(own, job.pivots, int32_t, 2, 3);
    job.a = UPLOAD(own, float, 0, 0, 0, 1, 2, 4);
    assert_int_equal(own->card->backend->getrf(own->stream, &job), YOKE_OK);
    ASSERT_HOLDS(own, job.a, float, 0, 0, 0, 1, 4, 0.5F);
}

static void complex_entries_are_conjugated_when_transposed(void **state) {
    bench *own = *state;
    const yoke_backend *backend = own->card->backend;
    /* [1 + 2i; 3i]^H [1; 1 + i] */
    yoke_gemm product = {YOKE_TYPE_FP32,
                         1,
                         1,
                         2,
                         1,
                         UPLOAD(own, float, 1, 2, 0, 3),
                         UPLOAD(own, float, 1, 0, 1, 1),
                         UPLOAD(own, float, 0, 0),
                         2,
                         2,
                         1,
                         true,
                         .is_complex = true};
    assert_int_equal(backend->gemm(own->stream, &product), YOKE_OK);
    ASSERT_HOLDS(own, product.c, float, 4, -5);
    /* [1 + i; 4i] = [1; (1 - i) / 4] 4i, with its rows exchanged. */
    yoke_getrf panel = {YOKE_TYPE_FP64,          2,   1, UPLOAD(own, double, 1, 1, 0, 4), 2,
                        UPLOAD(own, int32_t, 0), true};
    assert_int_equal(backend->getrf(own->stream, &panel), YOKE_OK);
    ASSERT_HOLDS(own, panel.a, double, 0, 4, 0.25, -0.25);
    yoke_trsm solve = {
        YOKE_TYPE_FP64,    1, 1, panel.a, UPLOAD(own, double, 8, -4), 1, 1, .transposed = true,
        .is_complex = true};
    assert_int_equal(backend->trsm(own->stream, &solve), YOKE_OK);
    ASSERT_HOLDS(own, solve.b, double, 1, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_takes_effect_when_it_ends),
        cmocka_unit_test(products_read_each_type_and_layout),
        cmocka_unit_test(triangles_are_solved_from_either_end),
        cmocka_unit_test(a_panel_is_factored_with_pivots),
        cmocka_unit_test(complex_entries_are_conjugated_when_transposed),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
