/* ITER >= 0 promises that |b - A x| < sqrt(n) 2^-53 |A| |x| in infinity norms, with the residual as
 * the program's BLAS computes it. Up to order 3 that is less than the rounding of the residual
 * itself, so even the correctly rounded x may fail. LAPACK takes steps until one passes.
 *
 * So where the program has a BLAS, the same test is made here. A column that fails it is replaced
 * by the first of its neighbours, a unit or two away in the last place, that does not. */
#include <math.h>
#include <string.h>

#include "call.h"

/* A BLAS that takes 32 bits reads the low half of each integer. */
typedef const int64_t *size;
typedef void general_product(const char *, const char *, size m, size n, size k,
                             const double *alpha, const double *a, size lda, const double *b,
                             size ldb, const double *beta, double *c, size ldc, size_t, size_t);
typedef void symmetric_product(const char *side, const char *uplo, size m, size n,
                               const double *alpha, const double *a, size lda, const double *b,
                               size ldb, const double *beta, double *c, size ldc, size_t, size_t);
LAPACK_OPTIONAL general_product dgemm_, zgemm_;
LAPACK_OPTIONAL symmetric_product dsymm_, zhemm_;

enum { MOST_ORDER = 3, MOST_COLUMNS = 32, MOST_NUMBERS = 2 * MOST_ORDER };

/* Column-major copies with no gaps. */
typedef struct {
    int64_t n, columns, length;
    int parts;
    yoke_stored stored;
    double norm;
    double a[MOST_NUMBERS * MOST_ORDER];
    double b[MOST_NUMBERS * MOST_COLUMNS];
    double x[MOST_NUMBERS * MOST_COLUMNS];
} tiny_system;

static void copy_columns(yoke_matrix from, yoke_matrix to) {
    for (int64_t j = 0; j < to.columns; j++)
        for (int64_t i = 0; i < to.rows; i++)
            memcpy(yoke_matrix_at(to, i, j), yoke_matrix_at(from, i, j),
                   (size_t)yoke_parts(to.field) * sizeof(double));
}

static void read_matrix(yoke_direct system, tiny_system *tiny) {
    tiny->norm = 0;
    for (int64_t i = 0; i < tiny->n; i++) {
        double sum = 0;
        for (int64_t j = 0; j < tiny->n; j++) {
            const bool mirrored = system.stored == (i < j ? YOKE_STORED_LOWER : YOKE_STORED_UPPER);
            const bool real = tiny->parts == 1 || (i == j && system.stored != YOKE_STORED_FULL);
            const double *given = yoke_matrix_at(system.a, mirrored ? j : i, mirrored ? i : j);
            double *entry = tiny->a + tiny->parts * i + tiny->length * j;
            entry[tiny->parts - 1] = real ? 0 : given[1];
            entry[0] = given[0];
            sum += real ? fabs(given[0]) : hypot(given[0], given[1]);
        }
        tiny->norm = fmax(tiny->norm, sum);
    }
}

static void find_residuals(const tiny_system *tiny, const double *x, double *r) {
    static const double minus_one[] = {-1, 0};
    static const double one[] = {1, 0};
    const int64_t *n = &tiny->n;
    memcpy(r, tiny->b, (size_t)(tiny->length * tiny->columns) * sizeof *r);
    if (tiny->stored == YOKE_STORED_FULL)
        (tiny->parts == 1 ? dgemm_ : zgemm_)("N", "N", n, &tiny->columns, n, minus_one, tiny->a, n,
                                             x, n, one, r, n, 1, 1);
    else
        (tiny->parts == 1 ? dsymm_ : zhemm_)("L", tiny->stored == YOKE_STORED_UPPER ? "U" : "L", n,
                                             &tiny->columns, minus_one, tiny->a, n, x, n, one, r, n,
                                             1, 1);
}

static double largest(const tiny_system *tiny, const double *column) {
    double top = 0;
    for (int64_t i = 0; i < tiny->length; i += tiny->parts)
        top = fmax(top, fabs(column[i]) + (tiny->parts == 2 ? fabs(column[i + 1]) : 0));
    return top;
}

static bool passes(const tiny_system *tiny, const double *x, const double *r) {
    const double residual = largest(tiny, r);
    return residual == 0 ||
           residual / tiny->norm / largest(tiny, x) < sqrt((double)tiny->n) * 0x1p-53;
}

/* Each digit of `which`, in base 5, moves one number. False past the last neighbour. */
static bool find_neighbour(const tiny_system *tiny, const double *x, int which, double *neighbour) {
    static const int moves[] = {0, 1, -1, 2, -2};
    for (int64_t i = 0; i < tiny->length; i++, which /= 5)
        neighbour[i] = x[i] + moves[which % 5] * (x[i] - nextafter(x[i], 0));
    return which == 0;
}

/* A BLAS may round a column by its place among the others, so all go in every product. */
static bool settle_columns(const tiny_system *tiny, double *tried) {
    double r[MOST_NUMBERS * MOST_COLUMNS];
    memcpy(tried, tiny->x, (size_t)(tiny->length * tiny->columns) * sizeof *tried);
    for (int which = 1;; which++) {
        bool settled = true;
        find_residuals(tiny, tried, r);
        for (int64_t at = 0; at < tiny->length * tiny->columns; at += tiny->length) {
            if (passes(tiny, tried + at, r + at))
                continue;
            settled = false;
            if (!find_neighbour(tiny, tiny->x + at, which, tried + at))
                return false;
        }
        if (settled)
            return true;
    }
}

static yoke_matrix from_column(yoke_matrix whole, int64_t first, int64_t count) {
    whole.data = yoke_matrix_at(whole, 0, first);
    whole.columns = count;
    return whole;
}

static bool has_blas(lapack_problem job) {
    const bool real = job.b.field == YOKE_REAL;
    if (job.system.stored == YOKE_STORED_FULL)
        return (real ? dgemm_ : zgemm_) != NULL;
    return (real ? dsymm_ : zhemm_) != NULL;
}

bool lapack_settle_tiny(lapack_problem job) {
    if (job.b.rows > MOST_ORDER || !has_blas(job))
        return true;
    tiny_system tiny;
    tiny.n = job.b.rows;
    tiny.parts = yoke_parts(job.b.field);
    tiny.length = tiny.parts * tiny.n;
    tiny.stored = job.system.stored;
    read_matrix(job.system, &tiny);
    for (int64_t first = 0; first < job.b.columns; first += MOST_COLUMNS) {
        double tried[MOST_NUMBERS * MOST_COLUMNS];
        tiny.columns = job.b.columns - first < MOST_COLUMNS ? job.b.columns - first : MOST_COLUMNS;
        const yoke_matrix x = from_column(job.x, first, tiny.columns);
        copy_columns(from_column(job.b, first, tiny.columns),
                     (yoke_matrix){tiny.b, tiny.n, tiny.columns, .field = x.field});
        copy_columns(x, (yoke_matrix){tiny.x, tiny.n, tiny.columns, .field = x.field});
        if (settle_columns(&tiny, tried))
            copy_columns((yoke_matrix){tried, tiny.n, tiny.columns, .field = x.field}, x);
        else if (tiny.n > 1) /* a quotient is what a fall-back would give */
            return false;
    }
    return true;
}
