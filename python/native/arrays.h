/* NumPy's arrays as matrices, through the buffer protocol. Nothing here depends on NumPy's own ABI,
 * so one build serves its every version. */
#ifndef YOKE_PYTHON_ARRAYS_H
#define YOKE_PYTHON_ARRAYS_H

#include "module.h"

/* A vector is one column, and a matrix is a stack of one. */
typedef struct {
    Py_buffer buffer; /* keeps the array alive */
    bool is_stack;
    bool is_vector;
    int64_t count;
    yoke_stack stack; /* when opened, its stride is 0 if count is 1 */
} array_view;

/* View an ndarray, not of a subclass, whose entries the library can use where they lie. For any
 * other object it returns false, and sets no exception. */
bool array_open(PyObject *object, array_view *view);

/* A new ndarray in C order. The view comes with its shape and field, and the rest is filled in. */
PyObject *array_create(array_view *view);

/* Accepts a zeroed view, and one that failed to open. */
void array_close(array_view *view);

#endif
