/* Factors for repeated solves.
 *
 * The library reads A in every solve. So they keep the array alive, and unless it is theirs alone,
 * each solve first checks that it is as it was. */
#include "arrays.h"
#include "fingerprint.h"
#include "solve.h"

typedef struct {
    holding base;
    array_view a;
    bool is_shared; /* a is the caller's */
    uint64_t fingerprint;
    yoke_lu *lu;
} held_factors;

typedef struct {
    PyObject_HEAD held_factors *held;
    yoke_solve_report report; /* of the last solve, or before any, of the factorisation */
} factors_object;

static PyTypeObject *factors_type;

static void release_factors(holding *base) {
    held_factors *held = (held_factors *)base;
    if (!base->session->is_lost)
        yoke_lu_destroy(held->lu);
    array_close(&held->a);
}

static void destroy_object(PyObject *object) {
    holding_drop((holding *)((factors_object *)object)->held);
    free_object(object);
}

/* --- Factoring */

typedef struct {
    held_factors *held;
    yoke_solve_options options;
    bool is_shared;
} factor_job;

static yoke_status factor_matrix(yoke_context *context, void *argument) {
    factor_job *job = argument;
    held_factors *held = job->held;
    const yoke_matrix a = held->a.stack.first;
    held->is_shared = job->is_shared;
    const yoke_status status =
        held->is_shared ? fingerprint(context, a, &held->fingerprint) : YOKE_OK;
    return status == YOKE_OK ? yoke_lu_create(context, a, &job->options, &held->lu) : status;
}

/* Whatever happens, the object's destructor accepts it. */
static bool fill_object(factors_object *self, PyObject *a, PyObject *settings, factor_job *job) {
    array_view view;
    if (!array_open(a, &view))
        return PyErr_Format(PyExc_ValueError, "a is not in a form that can be factored");
    held_factors *held = self->held = job->held = (held_factors *)session_take_to_hold(
        settings, FOR_FACTORS, solve_size(view.stack.first, 1), sizeof *held, release_factors);
    if (!held) {
        array_close(&view);
        return false;
    }
    held->a = view;
    session *home = held->base.session;
    const bool factored = job_run(home, factor_matrix, job);
    if (factored)
        self->report = yoke_lu_report(held->lu);
    session_leave(home);
    return factored;
}

static PyObject *factor(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *a = NULL;
    PyObject *settings = NULL;
    PyObject *options = NULL;
    int is_shared = 0;
    if (!PyArg_ParseTuple(arguments, "OpOO", &a, &is_shared, &settings, &options))
        return NULL;
    factor_job job = {.is_shared = is_shared};
    if (!solve_read_options(options, &job.options))
        return NULL;
    PyObject *self = PyType_GenericAlloc(factors_type, 0);
    if (self && !fill_object((factors_object *)self, a, settings, &job))
        Py_CLEAR(self);
    return self;
}

/* --- Checking that A is as it was */

typedef struct {
    const held_factors *held;
    bool has_changed;
} check_job;

/* ndarray.resize() can be told to move the entries whoever is looking at them. */
static bool has_moved(const held_factors *held) {
    array_view now;
    const bool is_there = array_open(held->a.buffer.obj, &now) &&
                          now.buffer.buf == held->a.buffer.buf &&
                          now.buffer.len == held->a.buffer.len;
    array_close(&now);
    return !is_there;
}

static yoke_status check_matrix(yoke_context *context, void *argument) {
    check_job *job = argument;
    if (!job->held->is_shared)
        return YOKE_OK;
    uint64_t now = 0;
    const yoke_status status = fingerprint(context, job->held->a.stack.first, &now);
    job->has_changed = now != job->held->fingerprint;
    return status;
}

static bool refuse_change(bool has_changed) {
    if (has_changed)
        PyErr_SetString(PyExc_ValueError,
                        "a has changed since lu_factor(a), and each solve checks its answer "
                        "against it; leave it alone, or use lu_factor(a, copy=True)");
    return !has_changed;
}

/* Reading a matrix takes about as long as 10 operations an entry. */
static job_size size_of_passes(const held_factors *held, double passes) {
    const yoke_matrix a = held->a.stack.first;
    return (job_size){.flops = 10 * passes * yoke_parts(a.field) * (double)a.rows * (double)a.rows};
}

/* It needs no factors, so it also serves when they are lost. */
static PyObject *check(PyObject *object, PyObject *unused) {
    (void)unused;
    check_job job = {.held = ((factors_object *)object)->held};
    if (!refuse_change(has_moved(job.held)) ||
        !job_run_anywhere(Py_None, size_of_passes(job.held, 1), check_matrix, &job) ||
        !refuse_change(job.has_changed))
        return NULL;
    return Py_NewRef(Py_None);
}

/* --- Solving */

enum { PLAIN, TRANSPOSED, ADJOINT }; /* as SciPy numbers them */

typedef struct {
    check_job check;
    int transposition;
    array_view b, x;
    yoke_solve_report report;
} solve_job;

static yoke_status check_and_solve(yoke_context *context, void *argument) {
    solve_job *job = argument;
    const yoke_status status = check_matrix(context, &job->check);
    if (status != YOKE_OK || job->check.has_changed)
        return status;
    yoke_lu *lu = job->check.held->lu;
    const yoke_matrix b = job->b.stack.first;
    const yoke_matrix x = job->x.stack.first;
    return job->transposition == ADJOINT
               ? yoke_lu_solve_adjoint(lu, b, x, &job->report)
               : yoke_lu_solve(lu, job->transposition == TRANSPOSED, b, x, &job->report);
}

static bool run_solve(factors_object *self, solve_job *job) {
    const held_factors *held = self->held;
    session *home = held->base.session;
    /* With a share of the factorisation, which the solve may have to repeat in a higher precision.
     */
    job_size size = size_of_passes(held, 4 + (double)job->b.stack.first.columns);
    size.flops += solve_size(held->a.stack.first, 0).flops / 10;
    if (!session_enter(home, size))
        return false;
    const bool solved = refuse_change(held->is_shared && has_moved(held)) &&
                        job_run(home, check_and_solve, job) &&
                        refuse_change(job->check.has_changed);
    if (solved)
        self->report = job->report;
    session_leave(home);
    return solved;
}

static PyObject *solve(PyObject *object, PyObject *arguments) {
    factors_object *self = (factors_object *)object;
    const yoke_matrix a = self->held->a.stack.first;
    solve_job job = {.check.held = self->held};
    PyObject *b = NULL;
    int is_reported = 0;
    if (!PyArg_ParseTuple(arguments, "Oip", &b, &job.transposition, &is_reported))
        return NULL;
    if (self->held->base.session->is_lost || !array_open(b, &job.b) || job.b.is_stack ||
        job.b.stack.first.rows != a.rows) {
        array_close(&job.b);
        return Py_NewRef(Py_None);
    }
    job.x = (array_view){.is_vector = job.b.is_vector,
                         .stack.first = solve_answer_shape(a, job.b.stack.first)};
    PyObject *x = array_create(&job.x);
    if (x && !run_solve(self, &job))
        Py_CLEAR(x);
    array_close(&job.x);
    array_close(&job.b);
    return x && is_reported ? Py_BuildValue("NN", x, solve_describe(&job.report)) : x;
}

static PyObject *report(PyObject *object, PyObject *unused) {
    (void)unused;
    return solve_describe(&((factors_object *)object)->report);
}

static PyObject *is_lost(PyObject *object, PyObject *unused) {
    (void)unused;
    return PyBool_FromLong(((factors_object *)object)->held->base.session->is_lost);
}

int add_factors(PyObject *module) {
    static PyMethodDef own[] = {{"solve", solve, METH_VARARGS, NULL},
                                {"check", check, METH_NOARGS, NULL},
                                {"report", report, METH_NOARGS, NULL},
                                {"is_lost", is_lost, METH_NOARGS, NULL},
                                {0}};
    static PyType_Slot slots[] = {{Py_tp_dealloc, destroy_object}, {Py_tp_methods, own}, {0}};
    static PyMethodDef methods[] = {{"factor", factor, METH_VARARGS, NULL}, {0}};
    factors_type = make_type("yoke._native.Factors", sizeof(factors_object), slots);
    if (!factors_type || PyModule_AddType(module, factors_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, methods);
}
