/* Memory whose use by tasks is tracked. */
#ifndef YOKE_RUNTIME_ARRAY_H
#define YOKE_RUNTIME_ARRAY_H

#include "runtime/ranges.h"

struct yoke_array {
    yoke_runtime *runtime;
    char *data;
    int64_t count;
    size_t element_size;
    yoke_reduction reduction; /* zero if it has none */
    yoke_ranges ranges;
};

static inline void *yoke_array_at(const yoke_array *array, int64_t element) {
    return array->data ? array->data + (size_t)element * array->element_size : NULL;
}

#endif
