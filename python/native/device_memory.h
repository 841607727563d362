/* Memory on a CUDA card that the package shares with another library. */
#ifndef YOKE_PYTHON_DEVICE_MEMORY_H
#define YOKE_PYTHON_DEVICE_MEMORY_H

#include "module.h"

/* Some of it, as Python names it: the tuple (device, address, bytes). */
typedef struct {
    const char *device_name;
    void *native;
    size_t bytes;
    yoke_device *device; /* this and the address are set by region_adopt() */
    void *address;
} region;

/* A converter for "O&". The region borrows from the tuple. */
int region_read(PyObject *tuple, void *out);

/* These two are for jobs. Whatever the status, region_disown() accepts the region. */
yoke_status region_adopt(yoke_context *context, region *self);
void region_disown(region *self);

#endif
