/* One system whose matrix stays on a card. The answer replaces b there. */
#include "device_memory.h"
#include "solve.h"

typedef struct {
    region memory;
    yoke_matrix matrix;
} operand;

typedef struct {
    operand a, x;
    yoke_solve_options options;
    bool is_reported;
    yoke_solve_report report;
} problem;

/* A converter for "O&", from (region, (rows, columns), leading, is by rows, is complex). */
static int read_operand(PyObject *tuple, void *out) {
    operand *self = out;
    long long rows = 0;
    long long columns = 0;
    long long leading = 0;
    int by_rows = 0;
    int is_complex = 0;
    if (!PyArg_ParseTuple(tuple, "O&(LL)Lpp", region_read, &self->memory, &rows, &columns, &leading,
                          &by_rows, &is_complex))
        return 0;
    self->matrix = (yoke_matrix){.rows = rows,
                                 .columns = columns,
                                 .leading = leading,
                                 .order = by_rows ? YOKE_ROW_MAJOR : YOKE_COLUMN_MAJOR,
                                 .field = is_complex ? YOKE_COMPLEX : YOKE_REAL};
    return 1;
}

static yoke_status adopt_and_solve(yoke_context *context, void *argument) {
    problem *self = argument;
    yoke_status status = region_adopt(context, &self->a.memory);
    if (status == YOKE_OK)
        status = region_adopt(context, &self->x.memory);
    if (status == YOKE_OK) {
        self->a.matrix.data = self->a.memory.address;
        self->x.matrix.data = self->x.memory.address;
        self->options.device = self->a.memory.device;
        status = yoke_solve(context, self->a.matrix, self->x.matrix, self->x.matrix, &self->options,
                            self->is_reported ? &self->report : NULL);
    }
    region_disown(&self->x.memory);
    region_disown(&self->a.memory);
    return status;
}

static PyObject *solve_on_device(PyObject *module, PyObject *arguments) {
    (void)module;
    problem self;
    PyObject *settings = NULL;
    PyObject *options = NULL;
    int is_reported = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&OOp", read_operand, &self.a, read_operand, &self.x,
                          &settings, &options, &is_reported) ||
        !solve_read_options(options, &self.options))
        return NULL;
    self.is_reported = is_reported;
    job_size size = solve_size(self.a.matrix, self.x.matrix.columns);
    size.flops += 1e6; /* for the copies, during which the GIL should be free */
    if (!job_run_anywhere(settings, size, adopt_and_solve, &self))
        return NULL;
    return is_reported ? solve_describe(&self.report) : Py_NewRef(Py_None);
}

int add_solve_on_device(PyObject *module) {
    static PyMethodDef methods[] = {{"solve_on_device", solve_on_device, METH_VARARGS, NULL}, {0}};
    return PyModule_AddFunctions(module, methods);
}
