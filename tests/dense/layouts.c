/* Orders, leading dimensions and transposes, with inputs and gaps left as they were. */
#include <sys/mman.h>
#include <unistd.h>

#include "dense/support/reference.h"

/* A matrix inside a larger one that is full of NaN. */
typedef struct {
    yoke_matrix whole;
    yoke_matrix view;
} embedded;

static embedded embed(yoke_matrix a, yoke_order order, int64_t gap) {
    int64_t leading = (order == YOKE_ROW_MAJOR ? a.columns : a.rows) + gap;
    int64_t lines = order == YOKE_ROW_MAJOR ? a.rows : a.columns;
    yoke_matrix whole = new_zeros(leading * lines + 2, 1);
    fill_constant(whole, NAN);
    yoke_matrix view = {whole.data + 1, a.rows, a.columns, gap ? leading : 0, .order = order};
    copy_matrix(a, view);
    return (embedded){whole, view};
}

enum { A_BY_ROWS = 1, B_BY_ROWS = 2, X_BY_ROWS = 4, X_IS_B = 8, TRANSPOSE = 16, GAPS = 32 };

static void check_layout(const reference *truth, yoke_precision precision, int layout) {
    int64_t gap = layout & GAPS ? 3 : 0;
    embedded a =
        embed(layout & TRANSPOSE ? transposed(truth->a) : truth->a, (layout & A_BY_ROWS) != 0, gap);
    embedded b = embed(truth->b, (layout & B_BY_ROWS) != 0, 2 * gap);
    embedded x = layout & X_IS_B ? b : embed(truth->b, (layout & X_BY_ROWS) != 0, 3 * gap);
    yoke_matrix a_before = new_copy(a.whole);
    yoke_matrix b_before = new_copy(b.whole);
    yoke_matrix x_before = new_copy(x.whole);
    yoke_solve_options options = {.precision = precision, .transpose = layout & TRANSPOSE};
    yoke_solve_report report;
    if (expect_status(yoke_solve(context, a.view, b.view, x.view, &options, &report), YOKE_OK))
        expect_answer(truth, x.view, &report);
    copy_matrix(truth->b, x.view);
    expect(same_bits(a.whole, a_before), "A changed");
    expect(same_bits(b.whole, b_before), "B changed");
    expect(same_bits(x.whole, x_before), "the gaps in X changed");
}

static void check_layouts(yoke_matrix a, yoke_precision precision, const char *name) {
    static const int64_t counts[] = {1, 3, 17};
    FOR_EACH(count, counts) {
        reference truth = new_reference(a, new_uniform(a.rows, *count, 1));
        for (int layout = 0; layout < 2 * GAPS; layout++) {
            name_case("%s, n=%" PRId64 ", %" PRId64 " columns, from %s, layout %d", name, a.rows,
                      *count, yoke_precision_name(precision), layout);
            if (!(layout & X_IS_B && layout & X_BY_ROWS))
                check_layout(&truth, precision, layout);
        }
    }
    free_matrices();
}

static void every_layout(void **state) {
    (void)state;
    static const int64_t sizes[] = {1, 6, 37, SIZED(203, 83)};
    FOR_EACH(n, sizes) {
        check_layouts(new_uniform(*n, *n, 2), YOKE_PRECISION_AUTO, "uniform");
        check_layouts(new_uniform(*n, *n, 2), YOKE_PRECISION_INT16, "uniform");
        check_layouts(new_filled(fill_kernel, *n, 3), YOKE_PRECISION_FP32, "kernel");
    }
}

/* The climb must still have the original b when x is b, and the scales must swap sides. */
static void every_layout_while_climbing(void **state) {
    (void)state;
    yoke_matrix a = new_spectrum(SCALED(90), SPECTRUM_GEOMETRIC, 1e11, 4);
    scale_rows(a, 6, 5);
    check_layouts(a, YOKE_PRECISION_INT8, "condition 1e11");
}

static void layouts_of_a_large_matrix(void **state) {
    (void)state;
    static const int layouts[] = {GAPS, A_BY_ROWS | GAPS | X_IS_B, TRANSPOSE | B_BY_ROWS,
                                  A_BY_ROWS | TRANSPOSE | X_BY_ROWS | GAPS};
    int64_t n = SIZED(1013, 413);
    reference truth = new_reference(new_uniform(n, n, 6), new_uniform(n, 2, 7));
    FOR_EACH(layout, layouts) {
        name_case("n=%" PRId64 ", layout %d", n, *layout);
        check_layout(&truth, YOKE_PRECISION_AUTO, *layout);
    }
}

/* Each term after the diagonal's is under half a unit of it, so a long plain sum loses them all. */
static void small_terms_count_in_either_order(void **state) {
    (void)state;
    const int64_t n = SIZED(512, 200);
    for (int variant = 0; variant < 4; variant++) {
        yoke_matrix a = new_zeros_in(variant & 1, n, n);
        const yoke_matrix b = new_zeros_in(a.field, n, 1);
        a.order = variant >> 1;
        for (int64_t i = 0; i < n; i++) {
            *yoke_matrix_at(b, i, 0) = 1.25;
            for (int64_t j = i; j < n; j++)
                *yoke_matrix_at(a, i, j) = i == j ? 1 : 0x1.8p-54;
        }
        const yoke_matrix x = new_copy(b);
        const yoke_solve_options options = {.precision = YOKE_PRECISION_FP32};
        name_case("variant %d", variant);
        expect_status(yoke_solve(context, a, b, x, &options, NULL), YOKE_OK);
        const double units = backward_error(a, b, x) / 0x1p-53;
        expect(units < 5, "the backward error is %.1f times 2^-53", units);
    }
}

/* A read-only copy that ends at an unmapped page, which catches what a sanitizer's checks miss:
 * vector loads past the end, and writes that are undone later. */
typedef struct {
    char *start;
    size_t size;
    yoke_matrix view;
} guarded;

static guarded guard(yoke_matrix a) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t bytes = (size_t)(a.rows * a.columns) * sizeof(double);
    size_t used = (bytes + page - 1) / page * page;
    char *start = mmap(NULL, used + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(start, used, PROT_READ | PROT_WRITE), 0);
    a.data = memcpy(start + used - bytes, a.data, bytes);
    assert_int_equal(mprotect(start, used, PROT_READ), 0);
    return (guarded){start, used + page, a};
}

static void inputs_may_be_read_only_and_end_at_a_page(void **state) {
    (void)state;
    static const int64_t sizes[] = {1, 3, 13, 35, 101, SIZED(547, 227)};
    FOR_EACH(n, sizes) {
        guarded a = guard(new_uniform(*n, *n, 8));
        guarded b = guard(new_uniform(*n, 1, 9));
        check_from_each_precision(a.view, b.view, "read-only");
        check_from_each_precision(transposed(a.view), b.view, "read-only, row-major");
        munmap(a.start, a.size);
        munmap(b.start, b.size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(every_layout),
        dense_test(every_layout_while_climbing),
        dense_test(layouts_of_a_large_matrix),
        dense_test(small_terms_count_in_either_order),
        dense_test(inputs_may_be_read_only_and_end_at_a_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
