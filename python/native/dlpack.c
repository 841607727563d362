/* DLPack's capsules, read and made. The structs have the layout of its version 1, and of the
 * unversioned form that came before. */
#include "module.h"

#define MOST_DIMENSIONS 64

typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t dimensions;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in entries; NULL for C order */
    uint64_t byte_offset;
} tensor;

typedef struct unversioned {
    tensor tensor;
    void *manager;
    void (*destroy)(struct unversioned *self);
} unversioned;

typedef struct versioned {
    uint32_t major, minor;
    void *manager;
    void (*destroy)(struct versioned *self);
    uint64_t flags;
    tensor tensor;
} versioned;

/* A consumer that takes a tensor over renames its capsule. */
static const char unversioned_name[] = "dltensor";
static const char versioned_name[] = "dltensor_versioned";

/* --- Reading. The capsule keeps its name, so it still frees the tensor when it is dropped. */

static PyObject *tuple_of(const int64_t *values, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static const tensor *tensor_in(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, unversioned_name))
        return &((unversioned *)PyCapsule_GetPointer(capsule, unversioned_name))->tensor;
    if (!PyCapsule_IsValid(capsule, versioned_name))
        return NULL;
    const versioned *managed = PyCapsule_GetPointer(capsule, versioned_name);
    return managed->major == 1 ? &managed->tensor : NULL;
}

static PyObject *describe_tensor(PyObject *module, PyObject *capsule) {
    (void)module;
    const tensor *found = tensor_in(capsule);
    if (!found)
        return Py_NewRef(Py_None);
    return Py_BuildValue(
        "N(iii)NN", PyLong_FromSize_t((uintptr_t)found->data + found->byte_offset),
        found->type_code, found->bits, found->lanes, tuple_of(found->shape, found->dimensions),
        found->strides ? tuple_of(found->strides, found->dimensions) : Py_NewRef(Py_None));
}

/* --- Making */

typedef struct {
    union {
        unversioned old;
        versioned current;
    } managed;
    PyObject *owner; /* of the entries */
    int64_t shape[MOST_DIMENSIONS];
    int64_t strides[MOST_DIMENSIONS];
} loan;

/* A consumer may do this on any thread, and even after Python has ended. */
static void end_loan(loan *self) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(self->owner);
        PyGILState_Release(state);
    }
    free(self);
}

static void destroy_unversioned(unversioned *managed) {
    end_loan(managed->manager);
}

static void destroy_versioned(versioned *managed) {
    end_loan(managed->manager);
}

static void destroy_capsule(PyObject *capsule) {
    if (tensor_in(capsule))
        end_loan(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

static bool read_shape(loan *self, PyObject *shape, tensor *lent) {
    if (PyTuple_Size(shape) > MOST_DIMENSIONS) {
        PyErr_SetString(PyExc_BufferError, "the array has too many dimensions");
        return false;
    }
    lent->dimensions = (int32_t)PyTuple_Size(shape);
    lent->shape = self->shape;
    lent->strides = self->strides;
    for (int axis = lent->dimensions - 1; axis >= 0 && !PyErr_Occurred(); axis--) {
        const bool is_last = axis == lent->dimensions - 1;
        self->shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
        self->strides[axis] = is_last ? 1 : self->strides[axis + 1] * self->shape[axis + 1];
    }
    return !PyErr_Occurred();
}

static PyObject *enclose(loan *self, tensor lent, bool is_versioned) {
    if (is_versioned)
        self->managed.current =
            (versioned){.major = 1, .manager = self, .destroy = destroy_versioned, .tensor = lent};
    else
        self->managed.old = (unversioned){lent, self, destroy_unversioned};
    return PyCapsule_New(self, is_versioned ? versioned_name : unversioned_name, destroy_capsule);
}

static PyObject *export_tensor(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *owner = NULL;
    PyObject *address = NULL;
    PyObject *shape = NULL;
    tensor lent = {.lanes = 1};
    int is_versioned = 0;
    if (!PyArg_ParseTuple(arguments, "OO!(ii)(bb)O!p", &owner, &PyLong_Type, &address,
                          &lent.device_type, &lent.device_id, &lent.type_code, &lent.bits,
                          &PyTuple_Type, &shape, &is_versioned))
        return NULL;
    lent.data = PyLong_AsVoidPtr(address);
    loan *self = malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    PyObject *capsule = read_shape(self, shape, &lent) ? enclose(self, lent, is_versioned) : NULL;
    if (capsule)
        self->owner = Py_NewRef(owner);
    else
        free(self);
    return capsule;
}

int add_dlpack(PyObject *module) {
    static PyMethodDef methods[] = {{"describe_tensor", describe_tensor, METH_O, NULL},
                                    {"export_tensor", export_tensor, METH_VARARGS, NULL},
                                    {0}};
    return PyModule_AddFunctions(module, methods);
}
