/* What the topics that solve have in common. */
#ifndef YOKE_PYTHON_SOLVE_H
#define YOKE_PYTHON_SOLVE_H

#include "jobs.h"

/* From None, or the tuple from yoke._options. */
bool solve_read_options(PyObject *given, yoke_solve_options *options);

/* The fields of yoke.Report, as a dictionary. */
PyObject *solve_describe(const yoke_solve_report *report);

/* Of factoring a matrix like a and solving for so many columns. */
job_size solve_size(yoke_matrix a, int64_t columns);

/* The shape and field of the answer. */
yoke_matrix solve_answer_shape(yoke_matrix a, yoke_matrix b);

#endif
