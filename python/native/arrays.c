#include "arrays.h"

static PyObject *ndarray;
static PyObject *empty;
static PyObject *types[2]; /* by field */

/* The stride of an axis in entries. An axis with one entry gets `unused`, since any would do. */
static bool read_step(const array_view *view, int axis, int64_t unused, int64_t *step) {
    const Py_buffer *buffer = &view->buffer;
    *step = unused;
    if (axis < 0 || buffer->shape[axis] <= 1 || buffer->len == 0)
        return true;
    const int shift = view->stack.first.field == YOKE_COMPLEX ? 4 : 3;
    *step = buffer->strides[axis] >> shift;
    return (buffer->strides[axis] & (buffer->itemsize - 1)) == 0;
}

/* One axis must be contiguous, and the other must step over it. */
static bool read_layout(array_view *view) {
    const int row_axis = view->is_stack ? 1 : 0;
    const int column_axis = view->is_vector ? -1 : row_axis + 1;
    yoke_matrix *matrix = &view->stack.first;
    view->count = view->is_stack ? view->buffer.shape[0] : 1;
    matrix->rows = view->buffer.shape[row_axis];
    matrix->columns = column_axis < 0 ? 1 : view->buffer.shape[column_axis];
    int64_t down = 0;
    int64_t across = 0;
    if (!read_step(view, row_axis - 1, 0, &view->stack.stride) ||
        !read_step(view, row_axis, 1, &down) ||
        !read_step(view, column_axis, down == 1 ? matrix->rows : 1, &across))
        return false;
    if (down == 1 && across >= matrix->rows) {
        matrix->order = YOKE_COLUMN_MAJOR;
        matrix->leading = across;
        return true;
    }
    matrix->order = YOKE_ROW_MAJOR;
    matrix->leading = down;
    return across == 1 && down >= matrix->columns;
}

/* NumPy gives an unaligned or swapped array a format with a prefix. */
static bool read_buffer(array_view *view) {
    const Py_buffer *buffer = &view->buffer;
    const bool is_complex = buffer->format[0] == 'Z';
    if (buffer->ndim < 1 || buffer->ndim > 3 || strcmp(buffer->format + is_complex, "d") != 0)
        return false;
    view->is_stack = buffer->ndim == 3;
    view->is_vector = buffer->ndim == 1;
    view->stack.first.data = buffer->buf;
    view->stack.first.field = is_complex ? YOKE_COMPLEX : YOKE_REAL;
    return read_layout(view);
}

bool array_open(PyObject *object, array_view *view) {
    view->buffer.obj = NULL;
    if ((PyObject *)Py_TYPE(object) != ndarray)
        return false;
    if (PyObject_GetBuffer(object, &view->buffer, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return false;
    }
    if (read_buffer(view))
        return true;
    array_close(view);
    return false;
}

static PyObject *lengths_of(const array_view *view) {
    const long long count = view->count;
    const long long rows = view->stack.first.rows;
    const long long columns = view->stack.first.columns;
    if (view->is_stack)
        return Py_BuildValue(view->is_vector ? "LL" : "LLL", count, rows, columns);
    return view->is_vector ? PyLong_FromLongLong(rows) : Py_BuildValue("LL", rows, columns);
}

PyObject *array_create(array_view *view) {
    yoke_matrix *matrix = &view->stack.first;
    PyObject *lengths = lengths_of(view);
    PyObject *array =
        lengths ? PyObject_CallFunctionObjArgs(empty, lengths, types[matrix->field], NULL) : NULL;
    Py_XDECREF(lengths);
    if (array && PyObject_GetBuffer(array, &view->buffer, PyBUF_WRITABLE) < 0)
        Py_CLEAR(array);
    matrix->data = view->buffer.buf;
    matrix->order = matrix->columns == 1 ? YOKE_COLUMN_MAJOR : YOKE_ROW_MAJOR;
    view->stack.stride = matrix->rows * matrix->columns;
    return array;
}

void array_close(array_view *view) {
    if (view->buffer.obj)
        PyBuffer_Release(&view->buffer);
}

static PyObject *is_usable(PyObject *module, PyObject *object) {
    (void)module;
    array_view view;
    const bool usable = array_open(object, &view);
    array_close(&view);
    return PyBool_FromLong(usable);
}

static bool find_types(void) {
    static const char *const names[] = {[YOKE_REAL] = "float64", [YOKE_COMPLEX] = "complex128"};
    PyObject *dtype = import_from("numpy", "dtype");
    for (int field = 0; field < 2 && !PyErr_Occurred(); field++)
        types[field] = PyObject_CallFunction(dtype, "s", names[field]);
    Py_XDECREF(dtype);
    return !PyErr_Occurred();
}

int add_arrays(PyObject *module) {
    static PyMethodDef methods[] = {{"is_usable", is_usable, METH_O, NULL}, {0}};
    ndarray = import_from("numpy", "ndarray");
    empty = ndarray ? import_from("numpy", "empty") : NULL;
    return empty && find_types() ? PyModule_AddFunctions(module, methods) : -1;
}
