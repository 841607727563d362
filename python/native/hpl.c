/* The HPL-MxP benchmark. */
#include "solve.h"

/* It outweighs any job that runs beside it, and leaves more scratch than is worth keeping. */
#define HPL_JOB ((job_size){.flops = 1e15, .bytes = 1e9})

typedef struct {
    yoke_hpl_options options;
    yoke_hpl_result result;
} benchmark;

/* A run that fails its check is still a result. */
static yoke_status run(yoke_context *context, void *argument) {
    benchmark *self = argument;
    const yoke_status status = yoke_hpl_run(context, &self->options, &self->result);
    return status == YOKE_ERR_NOT_CONVERGED ? YOKE_OK : status;
}

static PyObject *describe(const yoke_hpl_result *result) {
    const keyed_value fields[] = {
        {"n", PyLong_FromLongLong(result->n)},
        {"gflops", PyFloat_FromDouble(result->gflops)},
        {"seconds", PyFloat_FromDouble(result->seconds)},
        {"passed", PyBool_FromLong(result->passed)},
        {"conforming", PyBool_FromLong(result->conforming)},
        {"failure", decode_message(result->failure)},
        {"nonconformance", decode_message(result->nonconformance)},
        {"precision", decode_message(yoke_precision_name(result->precision))},
        {"kernel", decode_message(result->kernel)},
        {"devices", decode_message(result->devices)},
        {"iterations", PyLong_FromLong(result->iterations)},
        {"scaled_residual", PyFloat_FromDouble(result->scaled_residual)},
        {"factor_error", PyFloat_FromDouble(result->factor_error)},
        {"factor_seconds", PyFloat_FromDouble(result->factor_seconds)},
        {"untimed_seconds", PyFloat_FromDouble(result->untimed_seconds)},
        {"panel_width", PyLong_FromLongLong(result->panel_width)},
        {"interval", PyLong_FromLongLong(result->interval)},
        {"scaled", PyBool_FromLong(result->scaled)},
        {"copies", PyLong_FromLongLong(result->copies)},
        {"copied_bytes", PyLong_FromLongLong(result->copied_bytes)},
        {"simulated", PyBool_FromLong(result->simulated)},
        {0},
    };
    return make_dictionary(fields);
}

static PyObject *hpl(PyObject *module, PyObject *arguments) {
    (void)module;
    benchmark self = {0};
    yoke_hpl_options *options = &self.options;
    PyObject *settings = NULL;
    PyObject *given = NULL;
    yoke_solve_options shared;
    long long n = 0;
    int matrix = 0;
    if (!PyArg_ParseTuple(arguments, "OOLdidi", &settings, &given, &n, &options->memory_share,
                          &matrix, &options->threshold, &options->max_iterations) ||
        !solve_read_options(given, &shared))
        return NULL;
    options->n = n;
    options->matrix = matrix;
    options->precision = shared.precision;
    options->scaling = shared.scaling;
    options->panel_width = shared.panel_width;
    options->interval = shared.interval;
    options->seed = shared.seed;
    return job_run_anywhere(settings, HPL_JOB, run, &self) ? describe(&self.result) : NULL;
}

static const char *matrix_name(int value) {
    return yoke_hpl_matrix_name(value);
}

int add_hpl(PyObject *module) {
    static PyMethodDef methods[] = {{"hpl", hpl, METH_VARARGS, NULL}, {0}};
    if (add_names(module, "hpl_matrices", matrix_name) < 0)
        return -1;
    return PyModule_AddFunctions(module, methods);
}
