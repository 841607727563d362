/* What LAPACK and LAPACKE refuse, in their order, and how they say so.
 *
 * An argument's number is its place in the Fortran call. LAPACKE's layout comes first, so its
 * numbers are one higher, except those for NaN. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

/* A handler that takes 32 bits reads the low half. */
typedef void fortran_handler(const char *name, const void *argument, size_t name_length);
typedef void c_handler(const char *name, int64_t info);
LAPACK_OPTIONAL fortran_handler xerbla_, xerbla_64_;
LAPACK_OPTIONAL c_handler LAPACKE_xerbla, LAPACKE_xerbla_64, LAPACKE_xerbla64_;
LAPACK_OPTIONAL int LAPACKE_get_nancheck(void), LAPACKE_get_nancheck64_(void);

enum { LDB_PLACE = 7, LDX_PLACE = 9, NAN_IN_B = -7 };

static int64_t lda_place(const lapack_call *call) {
    return call->routine->definite ? 5 : 4;
}

static void tell_fortran(const lapack_call *call, int64_t place) {
    const char *name = call->routine->fortran_name;
    fortran_handler *handler = call->suffixed && xerbla_64_ ? xerbla_64_ : xerbla_;
    if (handler)
        handler(name, &place, strlen(name));
    else
        fprintf(stderr, "yoke: argument %" PRId64 " of %s has an illegal value\n", place, name);
}

static int64_t tell_c(const lapack_call *call, bool work, int64_t info) {
    char name[32];
    snprintf(name, sizeof name, "LAPACKE_%s%s", call->routine->name, work ? "_work" : "");
    c_handler *suffixed = LAPACKE_xerbla_64 ? LAPACKE_xerbla_64 : LAPACKE_xerbla64_;
    c_handler *handler = call->suffixed && suffixed ? suffixed : LAPACKE_xerbla;
    if (handler)
        handler(name, info);
    else if (info != LAPACK_NO_MEMORY)
        fprintf(stderr, "yoke: argument %" PRId64 " of %s has an illegal value\n", -info, name);
    return info;
}

/* The place of the first leading dimension that is too small, or 0. */
static int64_t short_leading(const lapack_call *call, int64_t for_a, int64_t for_sides) {
    if (call->lda < for_a)
        return lda_place(call);
    if (call->ldb < for_sides)
        return LDB_PLACE;
    return call->ldx < for_sides ? LDX_PLACE : 0;
}

static int64_t bad_argument(const lapack_call *call) {
    const bool definite = call->routine->definite;
    const int64_t least = call->n > 1 ? call->n : 1;
    if (definite && !(call->uplo && strchr("ULul", call->uplo)))
        return 1;
    if (call->n < 0)
        return 1 + definite;
    if (call->nrhs < 0)
        return 2 + definite;
    return call->layout == LAPACK_BY_ROWS ? 0 : short_leading(call, least, least);
}

int64_t lapack_check(const lapack_call *call) {
    if (call->layout != LAPACK_BY_ROWS && call->layout != LAPACK_BY_COLUMNS)
        return tell_c(call, call->interface == LAPACK_C_WORK, -1);
    int64_t place = call->layout == LAPACK_BY_ROWS ? short_leading(call, call->n, call->nrhs) : 0;
    if (place)
        return tell_c(call, true, -place - 1);
    lapack_set_integer(call->iter, call->wide, 0);
    place = bad_argument(call);
    if (!place)
        return 0;
    tell_fortran(call, place);
    return -place - (call->interface != LAPACK_FORTRAN);
}

int64_t lapack_refuse_memory(const lapack_call *call) {
    fprintf(stderr, "yoke: %s has not enough memory even to factor in place\n",
            call->routine->name);
    return call->interface == LAPACK_FORTRAN
               ? LAPACK_NO_MEMORY
               : tell_c(call, call->interface == LAPACK_C_WORK, LAPACK_NO_MEMORY);
}

static bool refuses_nan(const lapack_call *call) {
    if (call->interface != LAPACK_C)
        return false;
    if (call->suffixed && LAPACKE_get_nancheck64_)
        return LAPACKE_get_nancheck64_();
    if (LAPACKE_get_nancheck)
        return LAPACKE_get_nancheck();
    const char *setting = getenv("LAPACKE_NANCHECK");
    return !setting || strtol(setting, NULL, 10) != 0;
}

static bool is_nan(double value) {
    return isnan(value);
}

static bool is_too_large(double value) {
    return fabs(value) > FLT_MAX;
}

/* Whether any stored number has the property, the imaginary parts of a diagonal included. */
static bool any_number(yoke_matrix matrix, yoke_stored stored, bool (*has)(double value)) {
    const bool by_rows = matrix.order == YOKE_ROW_MAJOR;
    const bool ends_at_diagonal = stored == (by_rows ? YOKE_STORED_LOWER : YOKE_STORED_UPPER);
    const bool starts_at_diagonal = stored != YOKE_STORED_FULL && !ends_at_diagonal;
    const int64_t length = by_rows ? matrix.columns : matrix.rows;
    const int parts = yoke_parts(matrix.field);
    for (int64_t line = 0; line < (by_rows ? matrix.rows : matrix.columns); line++) {
        const int64_t end = parts * (ends_at_diagonal ? line + 1 : length);
        for (int64_t i = starts_at_diagonal ? parts * line : 0; i < end; i++)
            if (has(matrix.data[parts * line * matrix.leading + i]))
                return true;
    }
    return false;
}

int64_t lapack_check_nan(const lapack_call *call, yoke_direct system, yoke_matrix b) {
    if (!refuses_nan(call))
        return 0;
    if (any_number(system.a, system.stored, is_nan))
        return -lda_place(call);
    return any_number(b, YOKE_STORED_FULL, is_nan) ? NAN_IN_B : 0;
}

int64_t lapack_check_diagonal(const lapack_call *call, yoke_direct system) {
    if (call->interface != LAPACK_C || !call->routine->definite || system.a.field != YOKE_COMPLEX)
        return 0;
    for (int64_t i = 0; i < call->n; i++)
        if (isnan(yoke_matrix_at(system.a, i, i)[1]))
            return refuses_nan(call) ? -lda_place(call) : 0;
    return 0;
}

bool lapack_overflows(yoke_direct system, yoke_matrix b) {
    return any_number(b, YOKE_STORED_FULL, is_too_large) ||
           any_number(system.a, system.stored, is_too_large);
}
