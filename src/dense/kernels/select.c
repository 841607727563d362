/* The first row that the CPU can run, and that passes its check, serves a precision. */
#include "dense/kernels/select.h"

#include <math.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/context.h"
#include "base/cpu.h"

enum { CHECK_ROWS = 48, CHECK_COLUMNS = 8, CHECK_DEPTH = 16, CHECK_LINE_BYTES = 256 };

typedef union {
    alignas(YOKE_GRANULE_BYTES) float fp32[CHECK_ROWS * CHECK_DEPTH];
    double fp64[CHECK_ROWS * CHECK_DEPTH];
} check_matrix;

/* Values of both signs, up to 1 in size, with no pattern along a row or a column. */
static double check_value(int index) {
    return (double)(index * index % 61 - 30) / 32;
}

bool yoke_kernel_agrees(const yoke_update_kernel *kernel) {
    bool wide = kernel->arithmetic && kernel->arithmetic->size == sizeof(double);
    check_matrix a;
    check_matrix c = {.fp64 = {0}};
    for (int i = 0; i < CHECK_ROWS * CHECK_DEPTH; i++) {
        if (wide)
            a.fp64[i] = check_value(i);
        else
            a.fp32[i] = (float)check_value(i);
    }
    /* B is the same numbers in another shape. */
    alignas(YOKE_GRANULE_BYTES) char left[CHECK_ROWS * CHECK_LINE_BYTES];
    alignas(YOKE_GRANULE_BYTES) char right[CHECK_COLUMNS * CHECK_LINE_BYTES];
    kernel->pack_left(kernel, &a, CHECK_ROWS, CHECK_ROWS, CHECK_DEPTH, left);
    kernel->pack_right(kernel, &a, CHECK_DEPTH, CHECK_DEPTH, CHECK_COLUMNS, right);
    kernel->multiply(kernel, &(yoke_product){CHECK_ROWS, CHECK_COLUMNS, CHECK_DEPTH, left, right,
                                             &c, CHECK_ROWS});
    for (int j = 0; j < CHECK_COLUMNS; j++) {
        for (int i = 0; i < CHECK_ROWS; i++) {
            double error = wide ? c.fp64[i + j * CHECK_ROWS] : c.fp32[i + j * CHECK_ROWS];
            for (int k = 0; k < CHECK_DEPTH; k++)
                error += check_value(i + k * CHECK_ROWS) * check_value(k + j * CHECK_DEPTH);
            if (!(fabs(error) <= CHECK_DEPTH * kernel->unit))
                return false;
        }
    }
    return true;
}

/* A context's kernels. */
typedef struct {
    unsigned features; /* less those of rows that could not be attached */
    yoke_update_kernel chosen[YOKE_PRECISIONS];
} choices;

static yoke_status open_choices(yoke_context *context, choices **out) {
    yoke_part *part = &context->parts[YOKE_PART_DENSE];
    *out = part->state ? part->state : malloc(sizeof **out);
    if (!*out) {
        yoke_fail(context, YOKE_ERR_MEMORY, "not enough memory for the table of kernels");
        return YOKE_ERR_MEMORY;
    }
    if (!part->state)
        **out = (choices){.features = context->cpu_features};
    *part = (yoke_part){*out, free};
    return YOKE_OK;
}

/* The first row from this one on that has the precision, and that the CPU can run. */
static const yoke_kernel_row *find_row(const choices *table, const yoke_kernel_row *row,
                                       yoke_precision precision) {
    while (!row->kernels[precision] || (table->features & row->needs) != row->needs)
        row++;
    return row;
}

static void choose_kernel(yoke_context *context, choices *table, yoke_precision precision) {
    yoke_update_kernel *chosen = &table->chosen[precision];
    for (const yoke_kernel_row *row = yoke_kernel_rows;; row++) {
        row = find_row(table, row, precision);
        *chosen = *row->kernels[precision];
        chosen->name = row->name;
        if (row->attach && !row->attach(context, chosen)) {
            table->features &= ~row->needs;
            continue;
        }
        if (row->needs == 0 || yoke_kernel_agrees(chosen))
            return;
        yoke_warn(context, "the %s kernel for %s failed its check and is not used", chosen->name,
                  yoke_precision_name(precision));
    }
}

yoke_status yoke_kernel_select(yoke_context *context, yoke_precision precision,
                               const yoke_update_kernel **out) {
    choices *table = NULL;
    YOKE_TRY(open_choices(context, &table));
    if (!table->chosen[precision].name)
        choose_kernel(context, table, precision);
    *out = &table->chosen[precision];
    return YOKE_OK;
}

yoke_status yoke_kernel_speed(yoke_context *context, yoke_precision precision, double *speed) {
    choices *table = NULL;
    YOKE_TRY(open_choices(context, &table));
    const yoke_kernel_row *row = find_row(table, yoke_kernel_rows, precision);
    const yoke_update_kernel *kernel = row->kernels[precision];
    if (table->chosen[precision].name || !(row->needs & YOKE_CPU_AMX))
        YOKE_TRY(yoke_kernel_select(context, precision, &kernel));
    *speed = kernel->speed;
    return YOKE_OK;
}
