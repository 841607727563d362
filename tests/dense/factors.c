/* What the public API cannot show: the generator's stream, the probe of the factors, the shared
 * pivot search of tall panels, and the ownership map. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dense/elimination.h"
#include "dense/hpl_matrix.h"
#include "support/support.h"

enum { N = 301, PADDED = 304 };

static double entries[PADDED * N];

static void generate(yoke_context *context, yoke_hpl_matrix kind, yoke_hpl_problem *problem) {
    assert_ok(context, yoke_hpl_problem_create(context, kind, N, 7, problem));
    yoke_conversion whole = {.rows = N, .columns = N, .target = entries, .target_leading = PADDED};
    yoke_operator_copy(&problem->a, problem->a.fp64.arithmetic, 0, 0, &whole);
}

static double next_in_stream(uint64_t *state) {
    *state = 6364136223846793005U * *state + 1;
    return (double)(*state >> 12) * 0x1p-52 - 0.5;
}

static void the_random_matrices_follow_the_stream(void **state) {
    (void)state;
    yoke_context *context = test_context(2);
    for (yoke_hpl_matrix kind = YOKE_HPL_SHIFTED; kind <= YOKE_HPL_DOMINANT; kind++) {
        yoke_hpl_problem problem;
        generate(context, kind, &problem);
        uint64_t stream = 7;
        double sums[N] = {0};
        for (int j = 0; j < N; j++) {
            for (int i = 0; i < N; i++) {
                double value = next_in_stream(&stream);
                sums[i] += fabs(value);
                assert_true(i == j || entries[i + j * PADDED] == value);
            }
        }
        double b[PADDED];
        yoke_hpl_vector(&problem, 0, b, PADDED);
        for (int i = 0; i < N; i++) {
            double diagonal = kind == YOKE_HPL_SHIFTED ? 0.35 * sqrt(N) : sums[i];
            assert_true(fabs(entries[i + i * PADDED] - diagonal) < 1e-12);
            assert_true(b[i] == next_in_stream(&stream));
        }
        yoke_hpl_problem_destroy(context, &problem);
    }
    yoke_context_destroy(context);
}

static void the_tunable_matrix_is_the_product_that_defines_it(void **state) {
    (void)state;
    yoke_context *context = test_context(1);
    yoke_hpl_problem problem;
    generate(context, YOKE_HPL_TUNABLE, &problem);
    const double b = 3.83 / N;
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < N; i++) {
            double sum = 0;
            for (int k = 0; k <= i && k <= j; k++)
                sum += (k == i ? 1 : -b / 2) * (k == j ? 1 : -b);
            assert_true(fabs(entries[i + j * PADDED] - sum) < 1e-14);
        }
    }
    yoke_hpl_problem_destroy(context, &problem);
    yoke_context_destroy(context);
}

/* |A v - M v| / |A v| for the matrix in entries. */
static double probe(const yoke_factors *factors) {
    double v[PADDED] = {0};
    double product[N] = {0};
    double scratch[3 * PADDED];
    uint64_t stream = 3;
    for (int j = 0; j < N; j++) {
        v[j] = test_uniform(&stream);
        for (int i = 0; i < N; i++)
            product[i] += entries[i + j * PADDED] * v[j];
    }
    assert_ok(factors->context, yoke_factors_multiply(factors, v, scratch));
    double error = 0;
    double size = 0;
    for (int i = 0; i < N; i++) {
        error = fmax(error, fabs(v[i] - product[i]));
        size = fmax(size, fabs(product[i]));
    }
    return error / size;
}

static void load(yoke_context *context, yoke_factor_options options, yoke_factors *factors) {
    yoke_operator a = {.n = N, .stored = {(char *)entries, PADDED, .size = sizeof(double)}};
    double sums[2][PADDED];
    options.n = N;
    options.method = YOKE_METHOD_LU;
    assert_ok(context, yoke_factors_create(context, &options, factors));
    assert_ok(context, yoke_factors_load(factors, &a, sums[0], sums[1]));
}

static void the_probe_exposes_an_lu_that_skips_its_updates(void **state) {
    (void)state;
    yoke_context *context = test_context(2);
    yoke_hpl_problem problem;
    generate(context, YOKE_HPL_SHIFTED, &problem);
    yoke_factors factors;
    load(context, (yoke_factor_options){.precision = YOKE_PRECISION_FP32, .panel_width = 16},
         &factors);
    for (int64_t j = 0; j < PADDED; j += 16) {
        yoke_team team = {yoke_context_worker(context), &factors.engine};
        yoke_columns panel = yoke_host_columns(&factors, j / 16, j / 16 + 1);
        assert_ok(context, yoke_factor_panel(team, &factors, &panel));
    }
    assert_true(probe(&factors) > 0.1);
    yoke_factors_destroy(&factors);
    yoke_hpl_problem_destroy(context, &problem);
    yoke_context_destroy(context);
}

/* On a made-up machine with two memory nodes, so that the map has two owners. */
static void factors_multiply_back_under_any_map(void **state) {
    (void)state;
    setenv("HWLOC_SYNTHETIC", "package:2 numa:1 core:2 pu:1", 1);
    yoke_context *context = test_context(4);
    uint64_t stream = 5;
    for (int i = 0; i < PADDED * N; i++)
        entries[i] = test_uniform(&stream);
    for (int64_t interval = 1; interval <= 32; interval *= 3) {
        yoke_factors factors;
        yoke_factor_options options = {
            .precision = YOKE_PRECISION_FP64, .panel_width = 32, .interval = interval};
        load(context, options, &factors);
        assert_int_equal(factors.ownership.owners, 2);
        assert_ok(context, yoke_factors_compute(&factors));
        assert_true(probe(&factors) < 1e-13);
        yoke_factors_destroy(&factors);
    }
    yoke_context_destroy(context);
    unsetenv("HWLOC_SYNTHETIC");
    yoke_ownership map = {.owners = 3, .interval = 2};
    for (int block = 0; block < 14; block++)
        assert_int_equal(yoke_owner(map, block), "00112200112200"[block] - '0');
}

static void check_tall_leaf(yoke_context *context, yoke_precision precision) {
    enum { ROWS = 20000 };
    yoke_engine engine;
    assert_ok(context, yoke_engine_init(context, precision, YOKE_REAL, &engine));
    const int width = engine.arithmetic->granule;
    const size_t bytes = (size_t)ROWS * YOKE_GRANULE_BYTES;
    yoke_view before = yoke_view_of(engine.arithmetic, malloc(bytes), ROWS);
    yoke_view after = yoke_view_of(engine.arithmetic, malloc(bytes), ROWS);
    uint64_t stream = 9;
    for (int j = 0; j < width; j++)
        for (int i = 0; i < ROWS; i++)
            yoke_view_set(before, i, j, 1 / (0.501 + test_uniform(&stream)));
    memcpy(after.data, before.data, bytes);
    int32_t pivots[16];
    yoke_leaf leaf = {after.data, ROWS, ROWS, width, pivots, 0};
    yoke_team team = {yoke_context_worker(context), &engine};
    assert_ok(context, engine.arithmetic->factor_leaf(team, &leaf));
    assert_int_equal(leaf.factored, width);
    engine.arithmetic->exchange_rows(before.data, ROWS, width, pivots, 0, width, false);
    for (int j = 0; j < width; j++) {
        for (int i = 0; i < ROWS; i++) {
            double sum = 0;
            for (int k = 0; k <= i && k <= j; k++)
                sum += (k == i ? 1 : yoke_view_get(after, i, k)) * yoke_view_get(after, k, j);
            assert_true(fabs(sum - yoke_view_get(before, i, j)) < 1e5 * engine.exact->unit);
            assert_true(i <= j || fabs(yoke_view_get(after, i, j)) < 1.001);
        }
    }
    free(before.data);
    free(after.data);
}

static void workers_share_the_pivot_search_of_a_tall_panel(void **state) {
    (void)state;
    yoke_context *context = test_context(3);
    check_tall_leaf(context, YOKE_PRECISION_FP64);
    check_tall_leaf(context, YOKE_PRECISION_FP32);
    yoke_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_random_matrices_follow_the_stream),
        cmocka_unit_test(the_tunable_matrix_is_the_product_that_defines_it),
        cmocka_unit_test(the_probe_exposes_an_lu_that_skips_its_updates),
        cmocka_unit_test(factors_multiply_back_under_any_map),
        cmocka_unit_test(workers_share_the_pivot_search_of_a_tall_panel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
