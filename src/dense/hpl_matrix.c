/* The stream s = 6364136223846793005 s + 1 mod 2^64 fills the matrix by columns. Going n steps
 * ahead is again such a map, so entry (i, j) is one multiplication from the first column. */
#include "dense/hpl_matrix.h"

#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/random.h"

#define EXTRA_VECTORS 2
#define SPARE_VECTORS 5

/* The tunable matrix's b, which gives it a condition number near 1000. Its a is b / 2. */
static double tunable_b(int64_t n) {
    return 3.83 / (double)n;
}

static void generate_stream(const yoke_hpl_problem *problem, int64_t row, int64_t column,
                            int64_t rows, double *target) {
    yoke_jump jump = problem->to_column[column];
    problem->a.fp64.arithmetic->random(problem->first_column + row, jump.multiplier, jump.increment,
                                       target, rows);
}

static void generate_random(const void *generator, int64_t row, int64_t column, int64_t rows,
                            int64_t columns, double *block, int64_t leading) {
    const yoke_hpl_problem *problem = generator;
    for (int64_t j = column; j < column + columns; j++, block += leading) {
        generate_stream(problem, row, j, rows, block);
        if (j >= row && j < row + rows)
            block[j - row] = problem->diagonal[j];
    }
}

/* Fasi and Higham's A = L U, where L has -a below its unit diagonal and U has -b above it. */
static void generate_tunable(const void *generator, int64_t row, int64_t column, int64_t rows,
                             int64_t columns, double *block, int64_t leading) {
    const yoke_hpl_problem *problem = generator;
    const double b = tunable_b(problem->a.n);
    const double a = b / 2;
    const double *products = problem->diagonal; /* i a b */
    for (int64_t j = column; j < column + columns; j++, block += leading) {
        int64_t above = yoke_min(yoke_max(j - row, 0), rows);
        for (int64_t i = 0; i < above; i++)
            block[i] = products[row + i] - b;
        const double below = products[j] - a;
        for (int64_t i = above; i < rows; i++)
            block[i] = below;
        if (j >= row && j < row + rows)
            block[j - row] = 1 + products[j];
    }
}

static yoke_jump follow(yoke_jump first, yoke_jump second) {
    return (yoke_jump){first.multiplier * second.multiplier,
                       first.increment * second.multiplier + second.increment};
}

static void lay_out_stream(yoke_hpl_problem *problem, uint64_t seed) {
    const int64_t n = problem->a.n;
    yoke_jump ahead = {1, 0};
    for (int64_t i = 0; i < n; i++) {
        ahead = follow(ahead, (yoke_jump){YOKE_RANDOM_MULTIPLIER, 1});
        problem->first_column[i] = ahead.multiplier * seed + ahead.increment;
    }
    problem->to_column[0] = (yoke_jump){1, 0};
    for (int64_t j = 1; j < n + EXTRA_VECTORS; j++)
        problem->to_column[j] = follow(problem->to_column[j - 1], ahead);
}

/* Each diagonal entry is the sum of the magnitudes in its row of the stream. */
static yoke_status make_dominant(yoke_context *context, yoke_hpl_problem *problem, int64_t padded) {
    const int64_t n = problem->a.n;
    for (int64_t i = 0; i < n; i++) {
        double entries[YOKE_COLUMN_GROUP];
        generate_stream(problem, i - i % YOKE_COLUMN_GROUP, i, YOKE_COLUMN_GROUP, entries);
        problem->diagonal[i] = entries[i % YOKE_COLUMN_GROUP];
    }
    double *sums = problem->spare + 2 * padded;
    YOKE_TRY(yoke_operator_sum_lines(context, &problem->a, false, problem->spare, sums, padded));
    memcpy(problem->diagonal, sums, (size_t)n * sizeof(double));
    return YOKE_OK;
}

yoke_status yoke_hpl_problem_create(yoke_context *context, yoke_hpl_matrix kind, int64_t n,
                                    uint64_t seed, yoke_hpl_problem *problem) {
    const bool tunable = kind == YOKE_HPL_TUNABLE;
    *problem =
        (yoke_hpl_problem){.a = {.n = n,
                                 .source = tunable ? YOKE_SOURCE_TUNABLE : YOKE_SOURCE_STREAM,
                                 .generate = tunable ? generate_tunable : generate_random,
                                 .generator = problem}};
    YOKE_TRY(yoke_engine_init(context, YOKE_PRECISION_FP64, YOKE_REAL, &problem->a.fp64));
    const int64_t padded = yoke_round_up(n, 16);
    const int64_t words = 2 * padded + 2 * yoke_round_up(n + EXTRA_VECTORS, 16);
    YOKE_TRY(yoke_workspace_take(context, (double)(words + SPARE_VECTORS * padded) * sizeof(double),
                                 "the generator", &problem->memory));
    problem->first_column = memset(problem->memory.data, 0, (size_t)words * sizeof(uint64_t));
    problem->diagonal = (double *)problem->memory.data + padded;
    problem->to_column = (yoke_jump *)(problem->diagonal + padded);
    problem->spare = (double *)problem->memory.data + words;
    const double b = tunable_b(n);
    problem->a.tables = (yoke_tables){problem->first_column, words, padded, b};
    lay_out_stream(problem, seed);

    if (kind == YOKE_HPL_DOMINANT)
        return make_dominant(context, problem, padded);
    for (int64_t i = 0; i < n; i++)
        problem->diagonal[i] = tunable ? (double)i * (b / 2) * b : 0.35 * sqrt((double)n);
    return YOKE_OK;
}

void yoke_hpl_problem_destroy(yoke_context *context, yoke_hpl_problem *problem) {
    yoke_workspace_return(context, &problem->memory);
}

void yoke_hpl_vector(const yoke_hpl_problem *problem, int which, double *vector, int64_t padded) {
    const int64_t n = problem->a.n;
    generate_stream(problem, 0, n + which, yoke_round_up(n, YOKE_COLUMN_GROUP), vector);
    memset(vector + n, 0, (size_t)(padded - n) * sizeof *vector);
}
