/* Packing for the BLAS only makes the lines contiguous: the rows of A, and the columns of B. */
#include "dense/kernels/blas.h"

#include <string.h>

#include "base/context.h"
#include "base/module.h"

typedef void (*multiply_function)(int element_size, const yoke_product *job);

static int64_t line_bytes(const yoke_update_kernel *self, int64_t depth) {
    return depth * self->arithmetic->size;
}

static void pack_left(const yoke_update_kernel *self, const void *a, int64_t leading, int64_t rows,
                      int64_t depth, void *packed) {
    self->arithmetic->transpose(a, leading, rows, depth, packed, depth);
}

static void pack_right(const yoke_update_kernel *self, const void *b, int64_t leading,
                       int64_t depth, int64_t columns, void *packed) {
    int64_t size = self->arithmetic->size;
    for (int64_t j = 0; j < columns; j++)
        memcpy((char *)packed + j * depth * size, (const char *)b + j * leading * size,
               (size_t)(depth * size));
}

static void multiply(const yoke_update_kernel *self, const yoke_product *job) {
    ((multiply_function)self->library_call)(self->arithmetic->size, job);
}

bool yoke_blas_attach(yoke_context *context, yoke_update_kernel *kernel) {
    char reason[YOKE_MESSAGE_SIZE / 2];
    void *module = yoke_module_open("blas", reason, sizeof reason);
    if (!module) {
        yoke_warn(context, "the blas module is not used: %s", reason);
        return false;
    }
    yoke_module_function start = yoke_module_find(module, "yoke_blas_start");
    kernel->library_call = yoke_module_find(module, "yoke_blas_multiply");
    if (!start || !kernel->library_call)
        return false;
    start();
    kernel->line_bytes = line_bytes;
    kernel->pack_left = pack_left;
    kernel->pack_right = pack_right;
    kernel->multiply = multiply;
    return true;
}
