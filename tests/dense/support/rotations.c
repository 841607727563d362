#include "dense/support/rotations.h"

#include <complex.h>

static double complex *at(yoke_matrix a, int64_t row, int64_t column) {
    return (double complex *)yoke_matrix_at(a, row, column);
}

yoke_matrix new_complex(yoke_matrix a) {
    yoke_matrix copy = new_zeros_in(YOKE_COMPLEX, a.rows, a.columns);
    for (int64_t j = 0; j < a.columns; j++)
        for (int64_t i = 0; i < a.rows; i++)
            *at(copy, i, j) = *yoke_matrix_at(a, i, j);
    return copy;
}

/* A = diag(phases) A, or with their conjugates. */
static void turn_rows(yoke_matrix a, uint64_t seed, bool conjugates) {
    random_stream stream = random_start(seed);
    for (int64_t i = 0; i < a.rows; i++) {
        const double complex phase =
            cexp((conjugates ? -2 : 2) * M_PI * random_uniform(&stream) * I);
        for (int64_t j = 0; j < a.columns; j++)
            *at(a, i, j) *= phase;
    }
}

yoke_matrix new_phased(yoke_matrix a, uint64_t seed) {
    yoke_matrix phased = new_complex(a);
    turn_rows(phased, seed, false);
    turn_rows(transposed(phased), seed + 1, false);
    return phased;
}

/* A = (I - 2 v v^H / v^H v) A */
static void reflect(yoke_matrix a, yoke_matrix v) {
    double squares = 0;
    for (int64_t i = 0; i < 2 * a.rows; i++)
        squares += v.data[i] * v.data[i];
    for (int64_t j = 0; j < a.columns; j++) {
        double complex dot = 0;
        for (int64_t i = 0; i < a.rows; i++)
            dot += conj(*at(v, i, 0)) * *at(a, i, j);
        for (int64_t i = 0; i < a.rows; i++)
            *at(a, i, j) -= 2 / squares * dot * *at(v, i, 0);
    }
}

yoke_matrix new_rotated(yoke_matrix a, uint64_t seed) {
    yoke_matrix rotated = new_complex(a);
    turn_rows(rotated, seed, false);
    turn_rows(transposed(rotated), seed, true);
    for (uint64_t round = 1; round <= 2; round++) {
        const yoke_matrix v = new_uniform_in(YOKE_COMPLEX, a.rows, 1, seed + round);
        reflect(rotated, v);
        reflect(transposed(rotated), new_conjugate(v));
    }
    const bool symmetric = same_bits(a, transposed(a));
    for (int64_t j = 0; symmetric && j < a.columns; j++) {
        for (int64_t i = 0; i < j; i++)
            *at(rotated, i, j) = conj(*at(rotated, j, i));
        *at(rotated, j, j) = creal(*at(rotated, j, j));
    }
    return rotated;
}

yoke_matrix new_triangle(yoke_matrix a, yoke_stored stored, yoke_order order) {
    yoke_matrix half = new_zeros_in(a.field, a.rows, a.columns);
    half.order = order;
    fill_constant(half, NAN);
    for (int64_t j = 0; j < a.columns; j++)
        for (int64_t i = 0; i < a.rows; i++)
            if (stored == YOKE_STORED_LOWER ? i >= j : i <= j)
                memcpy(yoke_matrix_at(half, i, j), yoke_matrix_at(a, i, j),
                       (size_t)(i == j ? 1 : yoke_parts(a.field)) * sizeof(double));
    return half;
}
