/* Products, triangular solves and panels on each kind of device, against plain loops. The bounds
 * are tight enough to catch FP32 operands rounded to TF32, and sums kept in 16 bits. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "device/blas.h"
#include "matrices.h"

typedef yoke_status (*gemm_function)(yoke_stream *stream, const yoke_gemm *job);

static double epsilon(yoke_type type) {
    return type == YOKE_TYPE_FP64 ? 0x1p-52 : 0x1p-23;
}

static void assert_near(double found, long double exact, long double size, int64_t terms,
                        yoke_type type) {
    if (!(fabsl(found - exact) <= size * epsilon(type) * (4 + sqrt((double)terms))))
        fail_msg("%.17g should be %.17Lg, in type %d", found, exact, type);
}

static void check_gemm(yoke_device *device, gemm_function gemm, yoke_gemm job, uint64_t *seed) {
    yoke_type sums = job.operands == YOKE_TYPE_FP64 ? YOKE_TYPE_FP64 : YOKE_TYPE_FP32;
    int64_t a_rows = job.a_transposed ? job.depth : job.rows;
    int64_t b_rows = job.b_transposed ? job.columns : job.depth;
    device_matrix a =
        device_matrix_create(device, job.operands, a_rows, job.rows + job.depth - a_rows, seed);
    device_matrix b =
        device_matrix_create(device, job.operands, b_rows, job.columns + job.depth - b_rows, seed);
    device_matrix c = device_matrix_create(device, sums, job.rows, job.columns, seed);
    job.a = a.address;
    job.a_leading = a.leading;
    job.b = b.address;
    job.b_leading = b.leading;
    job.c = c.address;
    job.c_leading = c.leading;
    yoke_stream *stream = &device->streams[YOKE_LANE_COMPUTE];
    assert_queued(stream, gemm(stream, &job));
    assert_queued(stream, device->backend->finish(stream));
    double *found = device_matrix_read(&c);
    for (int64_t j = 0; j < job.columns; j++) {
        for (int64_t i = 0; i < job.rows; i++) {
            long double exact = *entry_of(&c, false, i, j);
            long double size = fabsl(exact);
            for (int64_t k = 0; k < job.depth; k++) {
                long double term = (long double)job.alpha * *entry_of(&a, job.a_transposed, i, k) *
                                   *entry_of(&b, job.b_transposed, k, j);
                exact += term;
                size += fabsl(term);
            }
            assert_near(found[j * c.leading + i], exact, size, job.depth, sums);
        }
    }
    free(found);
    device_matrix_destroy(&a);
    device_matrix_destroy(&b);
    device_matrix_destroy(&c);
}

/* Entry (i, j) of op(A), for a complex matrix that is held as a real one of twice the rows. */
static long double complex complex_entry(const device_matrix *a, bool adjoint, int64_t i,
                                         int64_t j) {
    const double *entry = entry_of(a, false, 2 * (adjoint ? j : i), adjoint ? i : j);
    return entry[0] + (adjoint ? -entry[1] : entry[1]) * I;
}

static void check_complex_gemm(yoke_device *device, gemm_function gemm, yoke_gemm job,
                               uint64_t *seed) {
    int64_t a_rows = job.a_transposed ? job.depth : job.rows;
    int64_t b_rows = job.b_transposed ? job.columns : job.depth;
    device_matrix all[] = {
        device_matrix_create_complex(device, job.operands, a_rows, job.rows + job.depth - a_rows,
                                     seed),
        device_matrix_create_complex(device, job.operands, b_rows, job.columns + job.depth - b_rows,
                                     seed),
        device_matrix_create_complex(device, job.operands, job.rows, job.columns, seed)};
    job.a = all[0].address;
    job.a_leading = all[0].leading / 2;
    job.b = all[1].address;
    job.b_leading = all[1].leading / 2;
    job.c = all[2].address;
    job.c_leading = all[2].leading / 2;
    yoke_stream *stream = &device->streams[YOKE_LANE_COMPUTE];
    assert_queued(stream, gemm(stream, &job));
    assert_queued(stream, device->backend->finish(stream));
    double *found = device_matrix_read(&all[2]);
    for (int64_t j = 0; j < job.columns; j++) {
        for (int64_t i = 0; i < job.rows; i++) {
            long double complex exact = complex_entry(&all[2], false, i, j);
            for (int64_t k = 0; k < job.depth; k++)
                exact += job.alpha * complex_entry(&all[0], job.a_transposed, i, k) *
                         complex_entry(&all[1], job.b_transposed, k, j);
            const double *entry = found + j * all[2].leading + 2 * i;
            assert_near(entry[0], creall(exact), (double)job.depth + 1, job.depth, job.operands);
            assert_near(entry[1], cimagl(exact), (double)job.depth + 1, job.depth, job.operands);
        }
    }
    free(found);
    for (size_t i = 0; i < YOKE_COUNT(all); i++)
        device_matrix_destroy(&all[i]);
}

static void check_products(const char *name, gemm_function gemm) {
    static const int64_t shapes[][3] = {{67, 5, 19},   {1, 66, 1},      {64, 64, 16}, {9, 1, 300},
                                        {130, 71, 33}, {256, 192, 128}, {1029, 3, 17}};
    size_t shape_count = test_under_oclgrind() ? 2 : YOKE_COUNT(shapes);
    yoke_device *device = open_test_device(name);
    uint64_t seed = 1;
    for (yoke_type type = !device->has_fp64; type <= YOKE_TYPE_BF16; type++)
        for (size_t shape = 0; shape < shape_count; shape++)
            for (int forms = 0; forms < 4; forms++)
                check_gemm(device, gemm,
                           (yoke_gemm){type, shapes[shape][0], shapes[shape][1], shapes[shape][2],
                                       .alpha = forms == 1 ? -1 : 0.375, .a_transposed = forms & 1,
                                       .b_transposed = forms & 2},
                           &seed);
    for (yoke_type type = !device->has_fp64; type <= YOKE_TYPE_FP32; type++)
        for (int forms = 0; forms < 4; forms++)
            check_complex_gemm(device, gemm,
                               (yoke_gemm){type, 35, 66, 9, .alpha = -0.5,
                                           .a_transposed = forms & 1, .b_transposed = forms & 2,
                                           .is_complex = true},
                               &seed);
    yoke_context_destroy(device->context);
}

static void products_are_right(void **state) {
    (void)state;
    check_products(test_device_name(0), yoke_stream_gemm);
}

static void so_are_those_of_the_portable_twin(void **state) {
    (void)state;
    check_products(test_device_name(0), yoke_stream_gemm_portable);
}

static void and_those_of_the_cpu(void **state) {
    (void)state;
    check_products("cpu", yoke_stream_gemm_portable);
}

static void empty_products_do_nothing_and_bad_ones_are_refused(void **state) {
    (void)state;
    yoke_device *device = open_test_device(test_device_name(0));
    yoke_stream *stream = &device->streams[YOKE_LANE_COMPUTE];
    assert_queued(stream, yoke_stream_gemm(stream, &(yoke_gemm){YOKE_TYPE_FP32, 5, 5, .depth = 0}));
    yoke_gemm job = {YOKE_TYPE_FP32, 5, 6, 7, .a_leading = 5, .b_leading = 6, .c_leading = 5};
    assert_int_equal(yoke_stream_gemm(stream, &job), YOKE_ERR_ARGUMENT);
    assert_contains(stream->fault.message, "leading dimensions 5, 6 and 5");
    yoke_context_destroy(device->context);
}

static yoke_stream *stream_with_libraries(void) {
    yoke_device *device = open_test_device(test_device_name(0));
    if (device->backend->factors && device->backend->factors(device))
        return &device->streams[YOKE_LANE_URGENT];
    yoke_context_destroy(device->context);
    print_message("the device has no library for panels\n");
    skip();
    return NULL;
}

static void check_trsm(yoke_stream *stream, yoke_trsm job, uint64_t *seed) {
    device_matrix t = device_matrix_create(stream->device, job.type, job.order, job.order, seed);
    device_matrix b = device_matrix_create(stream->device, job.type, job.order, job.columns, seed);
    for (int64_t j = 0; j < job.order; j++)
        for (int64_t i = 0; i < job.order; i++)
            *entry_of(&t, false, i, j) = i == j ? 2 : *entry_of(&t, false, i, j) / 16;
    device_matrix_write(&t);
    job.t = t.address;
    job.t_leading = t.leading;
    job.b = b.address;
    job.b_leading = b.leading;
    assert_queued(stream, stream->device->backend->trsm(stream, &job));
    assert_queued(stream, stream->device->backend->finish(stream));
    double *x = device_matrix_read(&b);
    bool upper = job.upper != job.transposed;
    for (int64_t j = 0; j < job.columns; j++) {
        for (int64_t i = 0; i < job.order; i++) {
            long double sum = 0;
            long double size = 1;
            for (int64_t k = upper ? i : 0; k < (upper ? job.order : i + 1); k++) {
                long double entry = k == i && job.unit ? 1 : *entry_of(&t, job.transposed, i, k);
                sum += entry * x[j * b.leading + k];
                size += fabsl(entry * x[j * b.leading + k]);
            }
            assert_near(*entry_of(&b, false, i, j), sum, size, job.order, job.type);
        }
    }
    free(x);
    device_matrix_destroy(&t);
    device_matrix_destroy(&b);
}

static void triangles_are_solved(void **state) {
    (void)state;
    yoke_stream *stream = stream_with_libraries();
    uint64_t seed = 2;
    for (int form = 0; form < 16; form++)
        check_trsm(stream,
                   (yoke_trsm){form & 8 ? YOKE_TYPE_FP32 : YOKE_TYPE_FP64, 97 + form, 1 + 5 * form,
                               .upper = form & 1, .transposed = form & 2, .unit = form & 4},
                   &seed);
    yoke_context_destroy(stream->device->context);
}

/* P A = L U, with no multiplier over 1. */
static void check_factors(const device_matrix *a, const int32_t *pivots) {
    double *lu = device_matrix_read(a);
    for (int64_t j = 0; j < a->columns; j++) {
        double *column = entry_of(a, false, 0, j);
        for (int64_t k = 0; k < a->columns; k++) {
            assert_in_range(pivots[k], k + 1, a->rows);
            double moved = column[k];
            column[k] = column[pivots[k] - 1];
            column[pivots[k] - 1] = moved;
        }
        for (int64_t i = 0; i < a->rows; i++) {
            long double sum = 0;
            long double size = 0;
            for (int64_t k = 0; k <= yoke_min(i, j); k++) {
                long double term = k == i ? 1 : lu[k * a->leading + i];
                assert_true(fabsl(term) <= 1 + 2 * epsilon(a->type));
                term *= lu[j * a->leading + k];
                sum += term;
                size += fabsl(term);
            }
            assert_near(column[i], sum, size, j, a->type);
        }
    }
    free(lu);
}

static void check_getrf(yoke_stream *stream, yoke_getrf job, bool singular, uint64_t *seed) {
    yoke_device *device = stream->device;
    device_matrix a = device_matrix_create(device, job.type, job.rows, job.columns, seed);
    for (int64_t i = 0; i < job.rows && singular; i++)
        *entry_of(&a, false, i, job.columns / 2) = 0;
    device_matrix_write(&a);
    int32_t pivots[256];
    size_t bytes = (size_t)job.columns * sizeof *pivots;
    void *address = NULL;
    assert_ok(device->context, yoke_device_allocate(device, bytes, &address));
    job.a = a.address;
    job.leading = a.leading;
    job.pivots = address;
    assert_queued(stream, device->backend->getrf(stream, &job));
    assert_queued(stream, device->backend->finish(stream));
    assert_ok(device->context, yoke_device_read(device, pivots, address, bytes));
    check_factors(&a, pivots);
    yoke_device_free(device, address);
    device_matrix_destroy(&a);
}

static void panels_are_factored(void **state) {
    (void)state;
    static const int64_t shapes[][2] = {{1, 1}, {33, 33}, {3001, 64}, {300, 256}, {40, 1}};
    yoke_stream *stream = stream_with_libraries();
    uint64_t seed = 3;
    for (int form = 0; form < 4; form++)
        for (size_t i = 0; i < YOKE_COUNT(shapes); i++)
            check_getrf(stream,
                        (yoke_getrf){form & 1 ? YOKE_TYPE_FP32 : YOKE_TYPE_FP64, shapes[i][0],
                                     .columns = shapes[i][1]},
                        form & 2, &seed);
    yoke_context_destroy(stream->device->context);
}

int main(void) {
    const struct CMUnitTest products[] = {
        cmocka_unit_test(products_are_right),
        cmocka_unit_test(and_those_of_the_cpu),
        cmocka_unit_test(empty_products_do_nothing_and_bad_ones_are_refused),
    };
    const struct CMUnitTest libraries[] = {
        cmocka_unit_test(so_are_those_of_the_portable_twin),
        cmocka_unit_test(triangles_are_solved),
        cmocka_unit_test(panels_are_factored),
    };
    /* Only CUDA has libraries. Where there is no GPU, they are tested on its stand-in. */
    bool on_cuda = test_device_count() > 0 && strncmp(test_device_name(0), "cuda", 4) == 0;
    return cmocka_run_group_tests(products, NULL, NULL) +
           (on_cuda ? cmocka_run_group_tests(libraries, NULL, NULL) : 0);
}
