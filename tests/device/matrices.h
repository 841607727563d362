/* Matrices of any type on a device, with a copy on the host in FP64. */
#ifndef YOKE_TESTS_DEVICE_MATRICES_H
#define YOKE_TESTS_DEVICE_MATRICES_H

#include "device/device.h"
#include "support/devices.h"

/* A device of a context of its own, open. */
yoke_device *open_test_device(const char *name);

/* Fail the test, showing the stream's message, unless call returns YOKE_OK. */
#define assert_queued(stream, call)                                                                \
    do {                                                                                           \
        if ((call) != YOKE_OK)                                                                     \
            fail_msg("%s: %s", #call, (stream)->fault.message);                                    \
    } while (0)

/* It starts one entry into its allocation and ends with it, and has gaps between its columns. */
typedef struct {
    yoke_device *device;
    yoke_type type;
    int64_t rows, columns, leading;
    double *values; /* gaps included */
    void *address, *allocation;
} device_matrix;

/* Random entries under 1 in size that use the type's whole precision, with NaN in the gaps. */
device_matrix device_matrix_create(yoke_device *device, yoke_type type, int64_t rows,
                                   int64_t columns, uint64_t *seed);
/* The same with a row for each part of an entry. */
device_matrix device_matrix_create_complex(yoke_device *device, yoke_type type, int64_t rows,
                                           int64_t columns, uint64_t *seed);
void device_matrix_destroy(device_matrix *a);

/* Send values to the device. They must be exact in the type. */
void device_matrix_write(const device_matrix *a);

/* What the device holds, in FP64 or FP32, from malloc(). It checks that the gaps are intact. */
double *device_matrix_read(const device_matrix *a);

static inline double *entry_of(const device_matrix *a, bool transposed, int64_t i, int64_t j) {
    return &a->values[transposed ? i * a->leading + j : j * a->leading + i];
}

#endif
