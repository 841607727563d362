#include "runtime/array.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/runtime.h"
#include "runtime/task.h"

static yoke_status validate(yoke_context *context, const void *data, int64_t count,
                            size_t element_size, const yoke_reduction *reduction) {
    if (count < 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "an array cannot have %" PRId64 " elements",
                         count);
    if (data && (element_size == 0 || (uint64_t)count > PTRDIFF_MAX / element_size))
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "an array cannot have %" PRId64 " elements of %zu bytes", count,
                         element_size);
    if (reduction && (!reduction->clear || !reduction->combine))
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "a reduction needs both a clear and a combine function");
    if (reduction && !data && count > 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "an array with a reduction needs data");
    return YOKE_OK;
}

yoke_status yoke_array_create(yoke_context *context, void *data, int64_t count, size_t element_size,
                              const yoke_reduction *reduction, yoke_array **out) {
    *out = NULL;
    YOKE_TRY(yoke_pool_require_caller(context->runtime, "yoke_array_create"));
    YOKE_TRY(validate(context, data, count, element_size, reduction));
    yoke_array *array = calloc(1, sizeof *array);
    if (!array || !yoke_ranges_create(&array->ranges, count)) {
        free(array);
        return yoke_fail(context, YOKE_ERR_MEMORY, "not enough memory to track an array");
    }
    array->runtime = context->runtime;
    array->data = data;
    array->count = count;
    array->element_size = element_size;
    if (reduction)
        array->reduction = *reduction;
    *out = array;
    return YOKE_OK;
}

void yoke_array_destroy(yoke_array *array) {
    if (!array)
        return;
    yoke_runtime *runtime = array->runtime;
    if (yoke_tasks_drain(runtime, "yoke_array_destroy") != YOKE_OK) {
        yoke_tasks_fail_as_noted(runtime);
        return;
    }
    yoke_ranges_destroy(&array->ranges);
    free(array);
}
