/* Exactly singular matrices are reported as singular, even when the system has solutions. */
#include "dense/random.h"
#include "dense/support/fixture.h"

/* Whole numbers from -9 to 9, so that sums and products are exact. */
static yoke_matrix new_integers(int64_t rows, int64_t columns, uint64_t seed) {
    yoke_matrix a = new_uniform(rows, columns, seed);
    for (int64_t entry = 0; entry < rows * columns; entry++)
        a.data[entry] = round(a.data[entry] * 19);
    return a;
}

static void repeat_column(yoke_matrix a, uint64_t seed) {
    random_stream stream = random_start(~seed);
    int64_t from = random_below(&stream, a.rows);
    int64_t to = (from + 1 + random_below(&stream, a.rows - 1)) % a.rows;
    copy_matrix(column_of(a, from), column_of(a, to));
}

static void fill_repeated_column(yoke_matrix a, uint64_t seed) {
    fill_uniform(a, seed);
    repeat_column(a, seed);
}

static void fill_repeated_row(yoke_matrix a, uint64_t seed) {
    fill_shifted(a, seed);
    repeat_column(transposed(a), seed);
}

static void fill_scaled_repeated_row(yoke_matrix a, uint64_t seed) {
    fill_repeated_row(a, seed);
    random_stream stream = random_start(seed);
    for (int64_t i = 0; i < a.rows; i++)
        scale_matrix(column_of(transposed(a), i), ldexp(1, (int)random_below(&stream, 400) - 200));
}

/* A kernel matrix in which one point appears twice. */
static void fill_repeated_point(yoke_matrix a, uint64_t seed) {
    fill_kernel(a, seed);
    repeat_column(a, seed);
    repeat_column(transposed(a), seed);
}

static void fill_rank(yoke_matrix a, int64_t rank, uint64_t seed) {
    copy_matrix(new_product(new_integers(a.rows, rank, seed), new_integers(rank, a.rows, ~seed)),
                a);
}

static void fill_half_rank(yoke_matrix a, uint64_t seed) {
    fill_rank(a, a.rows / 2, seed);
}

static void fill_rank_short_by_one(yoke_matrix a, uint64_t seed) {
    fill_rank(a, a.rows - 1, seed);
}

static void fill_gram(yoke_matrix a, uint64_t seed) {
    yoke_matrix factor = new_integers(a.rows, a.rows - 1, seed);
    copy_matrix(new_product(factor, transposed(factor)), a);
}

static void fill_zero_row_sums(yoke_matrix a, uint64_t seed) {
    copy_matrix(new_integers(a.rows, a.rows, seed), a);
    fill_constant(column_of(a, 0), 0);
    for (int64_t j = 1; j < a.rows; j++)
        for (int64_t i = 0; i < a.rows; i++)
            a.data[i] -= *yoke_matrix_at(a, i, j);
}

static void fill_zero_row(yoke_matrix a, uint64_t seed) {
    fill_uniform(a, seed);
    fill_constant(column_of(transposed(a), (int64_t)seed % a.rows), 0);
}

static void fill_zero_column(yoke_matrix a, uint64_t seed) {
    fill_uniform(a, seed);
    fill_constant(column_of(a, (int64_t)seed % a.rows), 0);
}

static const struct {
    const char *name;
    fill_function fill;
} families[] = {
    {"repeated column", fill_repeated_column},
    {"repeated row", fill_repeated_row},
    {"repeated row, scaled", fill_scaled_repeated_row},
    {"repeated point", fill_repeated_point},
    {"half rank", fill_half_rank},
    {"rank n - 1", fill_rank_short_by_one},
    {"Gram matrix", fill_gram},
    {"zero row sums", fill_zero_row_sums},
    {"Laplacian", fill_laplacian},
    {"zero row", fill_zero_row},
    {"zero column", fill_zero_column},
};

static void expect_singular(yoke_matrix a, yoke_solve_options options) {
    int64_t n = a.rows;
    const yoke_matrix sides[] = {
        new_product(options.transpose ? transposed(a) : a, new_integers(n, 1, 1)),
        new_uniform(n, 1, 2), new_zeros(n, 1)};
    FOR_EACH(b, sides) {
        yoke_solve_report report = {0};
        yoke_status status = yoke_solve(context, a, *b, new_zeros(n, 1), &options, &report);
        if (expect(status != YOKE_OK, "b number %d was solved in %s, with condition estimate %.2g",
                   (int)(b - sides), yoke_precision_name(report.precision),
                   report.condition_estimate))
            expect_error(status, YOKE_ERR_SINGULAR, "singular");
    }
    yoke_lu *lu = NULL;
    expect(yoke_lu_create(context, a, &options, &lu) == YOKE_ERR_SINGULAR && !lu,
           "yoke_lu_create() did not find it singular");
    yoke_lu_destroy(lu);
}

static void check_families(int64_t n, int seed, yoke_solve_options options) {
    FOR_EACH(family, families) {
        name_case("%s, n=%" PRId64 ", seed %d, from %s", family->name, n, seed,
                  yoke_precision_name(options.precision));
        expect_singular(new_filled(family->fill, n, seed), options);
        free_matrices();
    }
}

static void small_matrices(void **state) {
    (void)state;
    for (int64_t n = 2; n <= 40; n++)
        for (int seed = 0; seed < SIZED(10, 1); seed++)
            check_families(n, 100 * (int)n + seed, (yoke_solve_options){.transpose = seed % 2});
}

static void larger_matrices(void **state) {
    (void)state;
    static const int64_t sizes[] = {64,          SCALED(100),     SCALED(129),
                                    SCALED(200), SIZED(333, 150), SIZED(560, 260)};
    FOR_EACH(n, sizes)
        check_families(*n, 1, (yoke_solve_options){0});
}

static void from_each_precision(void **state) {
    (void)state;
    FOR_EACH_PRECISION(precision) {
        yoke_solve_options options = {.precision = precision, .panel_width = 16};
        check_families(5, 2, options);
        check_families(SIZED(120, 50), 3, options);
    }
}

static void textbook_matrices(void **state) {
    (void)state;
    name_case("1 to 9");
    expect_singular((yoke_matrix){(double[]){1, 2, 3, 4, 5, 6, 7, 8, 9}, 3, .columns = 3},
                    (yoke_solve_options){0});
    name_case("a magic square");
    double magic[] = {16, 2, 3, 13, 5, 11, 10, 8, 9, 7, 6, 12, 4, 14, 15, 1};
    expect_singular((yoke_matrix){magic, 4, .columns = 4}, (yoke_solve_options){0});
    for (int64_t n = 1; n < SCALED(300); n *= 4) {
        name_case("constant, n=%" PRId64, n);
        expect_singular(new_zeros(n, n), (yoke_solve_options){0});
        yoke_matrix tenths = new_zeros(n + 1, n + 1);
        fill_constant(tenths, 0.1);
        expect_singular(tenths, (yoke_solve_options){0});
    }
}

/* Two equal rows whose entries of the probe differ by less than 1e-6: it nearly has a solution. */
static void a_probe_that_nearly_misses(void **state) {
    (void)state;
    enum { N = 300 };
    double probe[N];
    for (uint64_t seed = 0;; seed++) {
        uint64_t stream = seed;
        yoke_random_vector(&stream, probe, N, N);
        for (int pair = 0; pair < N * N; pair++) {
            if (pair / N == pair % N || fabs(probe[pair / N] - probe[pair % N]) > 5e-7)
                continue;
            yoke_matrix a = new_filled(fill_shifted, N, 1);
            copy_matrix(column_of(transposed(a), pair / N), column_of(transposed(a), pair % N));
            expect_singular(a,
                            (yoke_solve_options){.seed = seed, .precision = YOKE_PRECISION_INT8});
            return;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(small_matrices),
        dense_test(larger_matrices),
        dense_test(from_each_precision),
        dense_test(textbook_matrices),
        dense_test(a_probe_that_nearly_misses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
