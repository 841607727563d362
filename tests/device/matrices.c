#include "matrices.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    size_t size;
    int digits;
} types[] = {[YOKE_TYPE_FP64] = {8, 53},
             [YOKE_TYPE_FP32] = {4, 24},
             [YOKE_TYPE_FP16] = {2, 11},
             [YOKE_TYPE_BF16] = {2, 8}};

yoke_device *open_test_device(const char *name) {
    yoke_context *context = NULL;
    yoke_device *device = NULL;
    yoke_context_options options = {.threads = 2, .devices = name};
    assert_ok(context, yoke_context_create(&options, &context));
    assert_ok(context, yoke_device_find(context, name, &device));
    assert_ok(context, yoke_device_open(device));
    return device;
}

static size_t extent(const device_matrix *a) {
    return (size_t)((a->columns - 1) * a->leading + a->rows);
}

static uint16_t encode_fp16(double value) {
    if (isnan(value) || value == 0)
        return value == 0 ? 0 : 0x7e00;
    int exponent = ilogb(value);
    int fraction = (int)ldexp(fabs(value), 10 - exponent) - 1024;
    return (uint16_t)((value < 0) << 15 | (exponent + 15) << 10 | fraction);
}

void device_matrix_write(const device_matrix *a) {
    void *bytes = malloc(extent(a) * types[a->type].size);
    assert_non_null(bytes);
    for (size_t i = 0; i < extent(a); i++) {
        union {
            float value;
            uint32_t bits;
        } single = {(float)a->values[i]};
        if (a->type == YOKE_TYPE_FP64)
            ((double *)bytes)[i] = a->values[i];
        else if (a->type == YOKE_TYPE_FP32)
            ((float *)bytes)[i] = single.value;
        else
            ((uint16_t *)bytes)[i] =
                a->type == YOKE_TYPE_FP16 ? encode_fp16(a->values[i]) : single.bits >> 16;
    }
    assert_ok(a->device->context,
              yoke_device_write(a->device, a->address, bytes, extent(a) * types[a->type].size));
    free(bytes);
}

static device_matrix create(yoke_device *device, yoke_type type, int64_t parts, int64_t rows,
                            int64_t columns, uint64_t *seed) {
    rows *= parts;
    device_matrix a = {device, type, rows, columns, .leading = rows + 3 * parts};
    a.values = malloc(extent(&a) * sizeof *a.values);
    assert_non_null(a.values);
    double unit = ldexp(1, -types[type].digits);
    for (size_t i = 0; i < extent(&a); i++)
        a.values[i] =
            (int64_t)i % a.leading < rows ? trunc(2 * test_uniform(seed) / unit) * unit : NAN;
    size_t size = types[type].size;
    assert_ok(device->context,
              yoke_device_allocate(device, (extent(&a) + (size_t)parts) * size, &a.allocation));
    a.address = (char *)a.allocation + (size_t)parts * size;
    device_matrix_write(&a);
    return a;
}

device_matrix device_matrix_create(yoke_device *device, yoke_type type, int64_t rows,
                                   int64_t columns, uint64_t *seed) {
    return create(device, type, 1, rows, columns, seed);
}

device_matrix device_matrix_create_complex(yoke_device *device, yoke_type type, int64_t rows,
                                           int64_t columns, uint64_t *seed) {
    return create(device, type, 2, rows, columns, seed);
}

void device_matrix_destroy(device_matrix *a) {
    yoke_device_free(a->device, a->allocation);
    free(a->values);
}

double *device_matrix_read(const device_matrix *a) {
    double *values = calloc(extent(a), sizeof *values);
    float *singles = calloc(extent(a), sizeof *singles);
    assert_true(values && singles);
    bool wide = a->type == YOKE_TYPE_FP64;
    assert_ok(a->device->context, yoke_device_read(a->device, wide ? (void *)values : singles,
                                                   a->address, extent(a) * types[a->type].size));
    for (size_t i = 0; i < extent(a); i++) {
        values[i] = wide ? values[i] : singles[i];
        assert_true((int64_t)i % a->leading < a->rows || isnan(values[i]));
    }
    free(singles);
    return values;
}
