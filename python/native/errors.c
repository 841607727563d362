/* From a status to an exception. */
#include "module.h"

static PyObject *linalg_error;
static PyObject *device_error;

static PyObject *exception_for(yoke_status status) {
    switch (status) {
    case YOKE_ERR_ARGUMENT:
    case YOKE_ERR_FORMAT:
        return PyExc_ValueError;
    case YOKE_ERR_MEMORY:
        return PyExc_MemoryError;
    case YOKE_ERR_FILE:
    case YOKE_ERR_SYSTEM:
        return PyExc_OSError;
    case YOKE_ERR_SINGULAR:
    case YOKE_ERR_NOT_CONVERGED:
        return linalg_error;
    case YOKE_ERR_DEVICE:
        return device_error;
    default:
        return PyExc_RuntimeError;
    }
}

PyObject *decode_message(const char *message) {
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
}

void raise_status(yoke_status status, const char *message) {
    PyObject *text = decode_message(message);
    if (!text)
        return;
    /* Programs look for NumPy's words. */
    PyErr_Format(exception_for(status), status == YOKE_ERR_SINGULAR ? "Singular matrix (%U)" : "%U",
                 text);
    Py_DECREF(text);
}

int add_errors(PyObject *module) {
    linalg_error = import_from("numpy.linalg", "LinAlgError");
    if (!linalg_error)
        return -1;
    device_error = PyErr_NewExceptionWithDoc(
        "yoke.DeviceError", "A device is missing, cannot build a kernel, or has failed.",
        PyExc_RuntimeError, NULL);
    return PyModule_AddObjectRef(module, "DeviceError", device_error);
}
