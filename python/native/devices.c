/* The list of devices, and their rates. */
#include "jobs.h"

typedef struct {
    bool measures;
    yoke_device_list list;
    yoke_device_rates *rates; /* of each device; zeros if they are not known */
} survey;

static yoke_status look(yoke_context *context, void *argument) {
    survey *self = argument;
    yoke_status status = yoke_devices_list(context, &self->list);
    if (status != YOKE_OK)
        return status;
    self->rates = calloc((size_t)self->list.count, sizeof *self->rates);
    for (int i = 0; self->rates && i < self->list.count && status == YOKE_OK; i++) {
        if (self->measures && self->list.allowed[i])
            status = yoke_device_measure(self->list.devices[i], &self->rates[i]);
        else
            yoke_device_saved_rates(self->list.devices[i], &self->rates[i]);
    }
    return status;
}

static PyObject *rate(double value) {
    return value > 0 ? PyFloat_FromDouble(value) : Py_NewRef(Py_None);
}

static PyObject *describe_device(const survey *self, int index) {
    const yoke_device_info info = yoke_device_describe(self->list.devices[index]);
    const yoke_device_rates *rates = &self->rates[index];
    const keyed_value fields[] = {
        {"name", decode_message(info.name)},
        {"kind", decode_message(info.kind)},
        {"model", decode_message(info.model)},
        {"memory_bytes", PyLong_FromLongLong(info.memory_bytes)},
        {"has_fp64", PyBool_FromLong(info.has_fp64)},
        {"is_host", PyBool_FromLong(info.is_host)},
        {"used", PyBool_FromLong(self->list.allowed[index])},
        {"fp64_flops", rate(rates->fp64_flops)},
        {"fp32_flops", rate(rates->fp32_flops)},
        {"fp16_flops", rate(rates->fp16_flops)},
        {"memory_bandwidth", rate(rates->memory_bandwidth)},
        {"upload_bandwidth", rate(rates->upload_bandwidth)},
        {"download_bandwidth", rate(rates->download_bandwidth)},
        {"launch_seconds", rate(rates->launch_seconds)},
        {0},
    };
    return make_dictionary(fields);
}

static PyObject *describe_skipped(const survey *self, int index) {
    const yoke_skipped_backend *skipped = &self->list.skipped[index];
    return Py_BuildValue("sN", skipped->kind, decode_message(skipped->reason));
}

static PyObject *list_of(const survey *self, int count,
                         PyObject *(*describe)(const survey *, int)) {
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *item = describe(self, i);
        if (!item || PyList_SetItem(list, i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *describe(const survey *self) {
    if (!self->rates)
        return PyErr_NoMemory();
    PyObject *found = list_of(self, self->list.count, describe_device);
    if (!found)
        return NULL;
    return Py_BuildValue("NN", found, list_of(self, self->list.skipped_count, describe_skipped));
}

static PyObject *devices(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *settings = NULL;
    int measures = 0;
    if (!PyArg_ParseTuple(arguments, "Op", &settings, &measures))
        return NULL;
    session *home = session_take(settings, FOR_CALLS, LONG_JOB);
    if (!home)
        return NULL;
    survey self = {.measures = measures};
    PyObject *result = job_run(home, look, &self) ? describe(&self) : NULL;
    free(self.rates);
    session_leave(home);
    return result;
}

static PyObject *parse_bytes(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *text = NULL;
    int64_t bytes = 0;
    if (!PyArg_ParseTuple(arguments, "s", &text))
        return NULL;
    return yoke_parse_bytes(text, &bytes) ? PyLong_FromLongLong(bytes) : Py_NewRef(Py_None);
}

int add_devices(PyObject *module) {
    static PyMethodDef methods[] = {{"devices", devices, METH_VARARGS, NULL},
                                    {"parse_bytes", parse_bytes, METH_VARARGS, NULL},
                                    {0}};
    return PyModule_AddFunctions(module, methods);
}
