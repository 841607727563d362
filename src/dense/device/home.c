#include "dense/device/home.h"

#include "base/context.h"
#include "base/memory.h"
#include "device/device.h"

yoke_status yoke_home_create(yoke_context *context, yoke_operator *a, yoke_device *device) {
    if (device->context != context)
        return yoke_fail(context, YOKE_ERR_ARGUMENT, "the matrix's device is of another context");
    void *shadow = NULL;
    YOKE_TRY(yoke_reserve(context, (double)a->n * (double)a->stored.leading * a->stored.size,
                          "the matrix", &shadow));
    yoke_memory_expect_sparse(shadow);
    a->home = (yoke_home){device, a->stored.data, false};
    a->stored.data = shadow;
    return YOKE_OK;
}

void yoke_home_destroy(yoke_operator *a) {
    if (a->home.device)
        yoke_free(a->stored.data);
    a->home.device = NULL;
}

/* Pieces of so many entries each, `apart` entries from one to the next. */
static yoke_status reveal(const yoke_operator *a, int64_t first, int64_t entries, int64_t pieces,
                          int64_t apart) {
    const int64_t size = a->stored.size;
    const yoke_transfer transfer = {.target = a->stored.data + first * size,
                                    .source = (const char *)a->home.address + first * size,
                                    .source_device = a->home.device,
                                    .bytes = (size_t)(entries * size),
                                    .rows = (size_t)pieces,
                                    .target_pitch = (size_t)(apart * size),
                                    .source_pitch = (size_t)(apart * size)};
    return yoke_device_copy(a->home.device, &transfer);
}

yoke_status yoke_home_reveal_samples(const yoke_operator *a, const int64_t *columns, int count) {
    if (!yoke_operator_hidden(a))
        return YOKE_OK;
    for (int i = 0; i < count; i++)
        YOKE_TRY(reveal(a, columns[i] * a->stored.leading, a->n, 1, a->n));
    return reveal(a, 0, 1, a->n, a->stored.leading + 1);
}

yoke_status yoke_home_reveal(yoke_operator *a) {
    if (!yoke_operator_hidden(a))
        return YOKE_OK;
    YOKE_TRY(yoke_memory_check(a->home.device->context,
                               (double)a->n * (double)(a->n * a->stored.size),
                               "the host's copy of the matrix"));
    YOKE_TRY(reveal(a, 0, a->n, a->n, a->stored.leading));
    a->home.revealed = true;
    return YOKE_OK;
}

/* The two have one shape and order, and the transfer's ends are set. */
static yoke_status copy_matrix(yoke_device *device, yoke_transfer transfer, yoke_matrix target,
                               yoke_matrix source) {
    const bool by_rows = source.order == YOKE_ROW_MAJOR;
    const size_t size = (size_t)yoke_parts(source.field) * sizeof(double);
    if (source.rows == 0 || source.columns == 0)
        return YOKE_OK;
    transfer.target = target.data;
    transfer.source = source.data;
    transfer.bytes = size * (size_t)(by_rows ? source.columns : source.rows);
    transfer.rows = (size_t)(by_rows ? source.rows : source.columns);
    transfer.target_pitch = size * (size_t)target.leading;
    transfer.source_pitch = size * (size_t)source.leading;
    return yoke_device_copy(device, &transfer);
}

yoke_status yoke_home_fetch(yoke_device *device, yoke_matrix there, bool copy, yoke_matrix *here) {
    YOKE_TRY(yoke_matrix_create_in(device->context, there.field, there.rows, there.columns,
                                   there.order, here));
    return copy ? copy_matrix(device, (yoke_transfer){.source_device = device}, *here, there)
                : YOKE_OK;
}

yoke_status yoke_home_store(yoke_device *device, yoke_matrix here, yoke_matrix there) {
    return copy_matrix(device, (yoke_transfer){.target_device = device}, there, here);
}
