/* The other library has streams of its own, which the C API cannot wait for. So the package waits
 * for the whole card: before it reads an array, and before it frees one that it has lent. */
#include "device_memory.h"

#include <dlfcn.h>

#include "jobs.h"

/* Enough to let go of the GIL. A copy cannot be cancelled. */
#define TRANSFER ((job_size){.flops = 1e6})

typedef struct {
    holding base;
    yoke_device *device;
    void *address;
} held_memory;

typedef struct {
    PyObject_HEAD held_memory *held;
} memory_object;

static PyTypeObject *memory_type;

int region_read(PyObject *tuple, void *out) {
    region *self = out;
    PyObject *address = NULL;
    Py_ssize_t bytes = 0;
    *self = (region){0};
    if (!PyArg_ParseTuple(tuple, "sOn", &self->device_name, &address, &bytes))
        return 0;
    self->native = PyLong_AsVoidPtr(address);
    self->bytes = (size_t)bytes;
    return !PyErr_Occurred();
}

yoke_status region_adopt(yoke_context *context, region *self) {
    const yoke_status status = yoke_device_find(context, self->device_name, &self->device);
    return status == YOKE_OK
               ? yoke_device_adopt(self->device, self->native, self->bytes, &self->address)
               : status;
}

void region_disown(region *self) {
    if (self->address)
        yoke_device_free(self->device, self->address);
    self->address = NULL;
}

/* --- Waiting for a card */

/* Returns the driver's error number, or -1. The CUDA module has loaded the driver by now. */
static int synchronize(void *cuda_context) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver)
        return -1;
    int (*const push)(void *) = (int (*)(void *))dlsym(driver, "cuCtxPushCurrent_v2");
    int (*const wait)(void) = (int (*)(void))dlsym(driver, "cuCtxSynchronize");
    int (*const pop)(void **) = (int (*)(void **))dlsym(driver, "cuCtxPopCurrent_v2");
    int error = push && wait && pop ? push(cuda_context) : -1;
    if (error == 0) {
        error = wait();
        pop(&cuda_context);
    }
    dlclose(driver);
    return error;
}

static yoke_status wait_for_card(yoke_device *device, int *error) {
    void *cuda_context = NULL;
    const yoke_status status = yoke_device_native(device, &cuda_context);
    *error = status == YOKE_OK ? synchronize(cuda_context) : 0;
    return status;
}

typedef struct {
    const char *device_name;
    int error;
} wait_job;

static yoke_status find_and_wait(yoke_context *context, void *argument) {
    wait_job *job = argument;
    yoke_device *device = NULL;
    const yoke_status status = yoke_device_find(context, job->device_name, &device);
    return status == YOKE_OK ? wait_for_card(device, &job->error) : status;
}

static PyObject *wait_for_device(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *settings = NULL;
    wait_job job = {0};
    if (!PyArg_ParseTuple(arguments, "Os", &settings, &job.device_name) ||
        !job_run_anywhere(settings, TRANSFER, find_and_wait, &job))
        return NULL;
    if (job.error == 0)
        return Py_NewRef(Py_None);
    char message[200];
    snprintf(message, sizeof message, "%s: earlier work on the card failed, with CUDA error %d",
             job.device_name, job.error);
    raise_status(YOKE_ERR_DEVICE, message);
    return NULL;
}

/* --- To the host */

typedef struct {
    region source;
    Py_buffer target;
} download_job;

static yoke_status copy_down(yoke_context *context, void *argument) {
    download_job *job = argument;
    region *source = &job->source;
    yoke_status status = region_adopt(context, source);
    if (status == YOKE_OK)
        status = yoke_device_read(source->device, job->target.buf, source->address,
                                  (size_t)job->target.len);
    region_disown(source);
    return status;
}

static PyObject *download(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *settings = NULL;
    download_job job;
    if (!PyArg_ParseTuple(arguments, "OO&w*", &settings, region_read, &job.source, &job.target))
        return NULL;
    const bool copied = job_run_anywhere(settings, TRANSFER, copy_down, &job);
    PyBuffer_Release(&job.target);
    return copied ? Py_NewRef(Py_None) : NULL;
}

/* --- To memory of the package's own */

/* A forked child cannot use the parent's card. */
static void release_memory(holding *base) {
    held_memory *held = (held_memory *)base;
    if (!held->address || base->session->is_inherited)
        return;
    PyThreadState *thread = PyEval_SaveThread();
    int ignored = 0;
    wait_for_card(held->device, &ignored);
    yoke_device_free(held->device, held->address);
    PyEval_RestoreThread(thread);
}

static void destroy_object(PyObject *object) {
    holding_drop((holding *)((memory_object *)object)->held);
    free_object(object);
}

typedef struct {
    const char *device_name;
    Py_buffer source;
    held_memory *held;
} upload_job;

static yoke_status copy_up(yoke_context *context, void *argument) {
    const upload_job *job = argument;
    held_memory *held = job->held;
    const size_t bytes = (size_t)job->source.len;
    yoke_status status = yoke_device_find(context, job->device_name, &held->device);
    if (status == YOKE_OK)
        status = yoke_device_allocate(held->device, bytes, &held->address);
    if (status == YOKE_OK)
        status = yoke_device_write(held->device, held->address, job->source.buf, bytes);
    return status;
}

/* Whatever happens, the object's destructor accepts it. */
static bool fill_object(memory_object *self, PyObject *settings, upload_job *job) {
    self->held = job->held = (held_memory *)session_take_to_hold(
        settings, FOR_DEVICE_MEMORY, TRANSFER, sizeof(held_memory), release_memory);
    if (!self->held)
        return false;
    session *home = self->held->base.session;
    const bool copied = job_run(home, copy_up, job);
    session_leave(home);
    return copied;
}

static PyObject *upload(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *settings = NULL;
    upload_job job;
    if (!PyArg_ParseTuple(arguments, "Osy*", &settings, &job.device_name, &job.source))
        return NULL;
    PyObject *self = PyType_GenericAlloc(memory_type, 0);
    if (self && !fill_object((memory_object *)self, settings, &job))
        Py_CLEAR(self);
    PyBuffer_Release(&job.source);
    return self ? Py_BuildValue("NN", self, PyLong_FromVoidPtr(job.held->address)) : NULL;
}

int add_device_memory(PyObject *module) {
    static PyType_Slot slots[] = {{Py_tp_dealloc, destroy_object}, {0}};
    static PyMethodDef methods[] = {{"wait_for_device", wait_for_device, METH_VARARGS, NULL},
                                    {"download", download, METH_VARARGS, NULL},
                                    {"upload", upload, METH_VARARGS, NULL},
                                    {0}};
    memory_type = make_type("yoke._native.DeviceMemory", sizeof(memory_object), slots);
    if (!memory_type)
        return -1;
    return PyModule_AddFunctions(module, methods);
}
