/* One system, or a stack of them, in the host's memory. */
#include "solve.h"

#include "arrays.h"

/* Up to this order, the kernels for stacks gain more than factoring a matrix only once would. */
#define LARGEST_REFACTORED 16

bool solve_read_options(PyObject *given, yoke_solve_options *options) {
    *options = (yoke_solve_options){0};
    if (given == Py_None)
        return true;
    int precision = 0;
    int method = 0;
    int scaling = 0;
    int stored = 0;
    long long sizes[3];
    unsigned long long seed = 0;
    if (!PyArg_ParseTuple(given, "iiiiLLLK", &precision, &method, &scaling, &stored, &sizes[0],
                          &sizes[1], &sizes[2], &seed))
        return false;
    *options = (yoke_solve_options){.precision = precision,
                                    .method = method,
                                    .scaling = scaling,
                                    .stored = stored,
                                    .panel_width = sizes[0],
                                    .interval = sizes[1],
                                    .right_hand_sides = sizes[2],
                                    .seed = seed};
    return true;
}

PyObject *solve_describe(const yoke_solve_report *report) {
    const keyed_value fields[] = {
        {"precision", decode_message(yoke_precision_name(report->precision))},
        {"method", decode_message(yoke_method_name(report->method))},
        {"kernel", decode_message(report->kernel)},
        {"devices", decode_message(report->devices)},
        {"factorizations", PyLong_FromLong(report->factorizations)},
        {"iterations", PyLong_FromLong(report->iterations)},
        {"backward_error", PyFloat_FromDouble(report->backward_error)},
        {"condition_estimate", PyFloat_FromDouble(report->condition_estimate)},
        {"equilibrated", PyBool_FromLong(report->equilibrated)},
        {"int8_share", PyFloat_FromDouble(report->int8_share)},
        {"seconds", PyFloat_FromDouble(report->seconds)},
        {0},
    };
    return make_dictionary(fields);
}

static PyObject *describe_stack(const yoke_stack_report *report, int64_t count) {
    const keyed_value fields[] = {
        {"count", PyLong_FromLongLong(count)},
        {"solved_singly", PyLong_FromLongLong(report->solved_singly)},
        {"kernel", decode_message(report->kernel)},
        {"iterations", PyLong_FromLong(report->iterations)},
        {"backward_error", PyFloat_FromDouble(report->backward_error)},
        {"seconds", PyFloat_FromDouble(report->seconds)},
        {0},
    };
    return make_dictionary(fields);
}

/* A small system takes as long as if it were 8 rows larger, and a column is solved several times.
 */
job_size solve_size(yoke_matrix a, int64_t columns) {
    const double n = (double)a.rows + 8;
    const double parts = yoke_parts(a.field);
    return (job_size){.flops = parts * parts * n * n * (n * 2 / 3 + 16 * (double)columns),
                      .bytes = parts * n * (8 * n + 50 * (double)(columns < 512 ? columns : 512))};
}

yoke_matrix solve_answer_shape(yoke_matrix a, yoke_matrix b) {
    return (yoke_matrix){
        .rows = b.rows, .columns = b.columns, .field = a.field == YOKE_REAL ? b.field : a.field};
}

typedef struct {
    array_view a, b, x;
    yoke_solve_options options;
    bool is_reported;
    yoke_solve_report report;
    yoke_stack_report stack_report;
} problem;

static yoke_status solve_one(yoke_context *context, void *argument) {
    problem *self = argument;
    return yoke_solve(context, self->a.stack.first, self->b.stack.first, self->x.stack.first,
                      &self->options, self->is_reported ? &self->report : NULL);
}

static yoke_status solve_stack(yoke_context *context, void *argument) {
    problem *self = argument;
    return yoke_solve_stack(context, self->x.count, self->a.stack, self->b.stack, self->x.stack,
                            &self->options, self->is_reported ? &self->stack_report : NULL);
}

/* Anything else is left to Python, which also arranges that a larger matrix is factored only once
 * for a whole stack of b. */
static bool shapes_agree(const array_view *a, const array_view *b) {
    const int64_t n = a->stack.first.rows;
    if (a->is_vector || a->stack.first.columns != n || b->stack.first.rows != n)
        return false;
    return b->count == a->count || b->count == 1 || (a->count == 1 && n <= LARGEST_REFACTORED);
}

static PyObject *answer(problem *self, PyObject *settings) {
    const yoke_matrix a = self->a.stack.first;
    const yoke_matrix b = self->b.stack.first;
    const bool is_stack = self->a.is_stack || self->b.is_stack;
    self->x = (array_view){.is_stack = is_stack,
                           .is_vector = self->b.is_vector,
                           .count = self->a.count == 1 ? self->b.count : self->a.count,
                           .stack.first = solve_answer_shape(a, b)};
    PyObject *x = array_create(&self->x);
    job_size size = solve_size(a, b.columns);
    size.flops *= (double)self->x.count;
    if (x && !job_run_anywhere(settings, size, is_stack ? solve_stack : solve_one, self))
        Py_CLEAR(x);
    array_close(&self->x);
    if (!x || !self->is_reported)
        return x;
    return Py_BuildValue("NN", x,
                         is_stack ? describe_stack(&self->stack_report, self->x.count)
                                  : solve_describe(&self->report));
}

/* Arguments: a, b, and then none or all of settings, options and whether to report. */
static PyObject *solve(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (count != 2 && count != 5)
        return PyErr_Format(PyExc_TypeError, "solve() takes 2 or 5 arguments");
    problem self;
    self.is_reported = count == 5 && arguments[4] == Py_True;
    if (!solve_read_options(count == 5 ? arguments[3] : Py_None, &self.options))
        return NULL;
    if (!array_open(arguments[0], &self.a))
        return Py_NewRef(Py_None);
    PyObject *result = array_open(arguments[1], &self.b) && shapes_agree(&self.a, &self.b)
                           ? answer(&self, count == 5 ? arguments[2] : Py_None)
                           : Py_NewRef(Py_None);
    array_close(&self.b);
    array_close(&self.a);
    return result;
}

static const char *precision_name(int value) {
    return yoke_precision_name(value);
}

static const char *method_name(int value) {
    return yoke_method_name(value);
}

static const char *scaling_name(int value) {
    return yoke_scaling_name(value);
}

int add_solve(PyObject *module) {
    static PyMethodDef methods[] = {
        {"solve", (PyCFunction)(void (*)(void))solve, METH_FASTCALL, NULL}, {0}};
    if (add_names(module, "precisions", precision_name) < 0 ||
        add_names(module, "methods", method_name) < 0 ||
        add_names(module, "scalings", scaling_name) < 0)
        return -1;
    return PyModule_AddFunctions(module, methods);
}
