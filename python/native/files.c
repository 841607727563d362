/* Matrices in files. One that is read lends its own memory to NumPy. */
#include "arrays.h"
#include "jobs.h"

typedef struct {
    PyObject_HEAD yoke_matrix matrix;
} matrix_object;

typedef struct {
    const char *path;
    yoke_matrix *matrix;
} file_job;

static PyTypeObject *matrix_type;

static void destroy_object(PyObject *object) {
    yoke_matrix_destroy(&((matrix_object *)object)->matrix);
    free_object(object);
}

static int lend_bytes(PyObject *object, Py_buffer *buffer, int flags) {
    const yoke_matrix matrix = ((matrix_object *)object)->matrix;
    const int64_t lines = matrix.order == YOKE_ROW_MAJOR ? matrix.rows : matrix.columns;
    const int64_t doubles = matrix.data ? lines * matrix.leading * yoke_parts(matrix.field) : 0;
    return PyBuffer_FillInfo(buffer, object, matrix.data, doubles * (int64_t)sizeof(double), 0,
                             flags);
}

static yoke_status read_file(yoke_context *context, void *argument) {
    const file_job *job = argument;
    return yoke_matrix_read_with(context, job->path, &(yoke_read_options){.allow_complex = true},
                                 job->matrix);
}

static yoke_status write_file(yoke_context *context, void *argument) {
    const file_job *job = argument;
    return yoke_matrix_write(context, job->path, *job->matrix);
}

static PyObject *read_matrix(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *settings = NULL;
    file_job job = {0};
    if (!PyArg_ParseTuple(arguments, "Oy", &settings, &job.path))
        return NULL;
    PyObject *owner = PyType_GenericAlloc(matrix_type, 0);
    if (!owner)
        return NULL;
    const yoke_matrix *matrix = job.matrix = &((matrix_object *)owner)->matrix;
    if (!job_run_anywhere(settings, LONG_JOB, read_file, &job)) {
        Py_DECREF(owner);
        return NULL;
    }
    return Py_BuildValue("N(LL)LNN", owner, (long long)matrix->rows, (long long)matrix->columns,
                         (long long)matrix->leading,
                         PyBool_FromLong(matrix->order == YOKE_ROW_MAJOR),
                         PyBool_FromLong(matrix->field == YOKE_COMPLEX));
}

static PyObject *write_matrix(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *settings = NULL;
    PyObject *array = NULL;
    array_view view;
    file_job job = {.matrix = &view.stack.first};
    if (!PyArg_ParseTuple(arguments, "OyO", &settings, &job.path, &array))
        return NULL;
    if (!array_open(array, &view))
        return PyErr_Format(PyExc_ValueError, "the matrix is not in a form that can be written");
    const bool written = job_run_anywhere(settings, LONG_JOB, write_file, &job);
    array_close(&view);
    return written ? Py_NewRef(Py_None) : NULL;
}

int add_files(PyObject *module) {
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, destroy_object}, {Py_bf_getbuffer, lend_bytes}, {0}};
    static PyMethodDef methods[] = {{"read_matrix", read_matrix, METH_VARARGS, NULL},
                                    {"write_matrix", write_matrix, METH_VARARGS, NULL},
                                    {0}};
    matrix_type = make_type("yoke._native.Matrix", sizeof(matrix_object), slots);
    if (!matrix_type)
        return -1;
    return PyModule_AddFunctions(module, methods);
}
