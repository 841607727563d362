/* Solve one system whose arrays are the program's own.
 *
 *     cc solve.c $(pkg-config --cflags --libs yoke) -lm */
#include <math.h>
#include <stdio.h>

#include <yoke/yoke.h>

int main(void) {
    double a_values[] = {0, 2, 1, 1, -2, -3, -1, 1, 2}; /* row by row */
    double b_values[] = {7, -12, 7};
    double x_values[3];
    yoke_matrix a = {.data = a_values, .rows = 3, .columns = 3, .order = YOKE_ROW_MAJOR};
    yoke_matrix b = {.data = b_values, .rows = 3, .columns = 1};
    yoke_matrix x = {.data = x_values, .rows = 3, .columns = 1};

    yoke_context *context;
    yoke_solve_report report;
    if (yoke_context_create(NULL, &context) != YOKE_OK ||
        yoke_solve(context, a, b, x, NULL, &report) != YOKE_OK) {
        fprintf(stderr, "%s\n", yoke_context_error(context));
        yoke_context_destroy(context);
        return 1;
    }
    yoke_context_destroy(context);

    printf("x = (%g, %g, %g), factored in %s, backward error %.1e\n", x_values[0], x_values[1],
           x_values[2], yoke_precision_name(report.precision), report.backward_error);
    double error = fabs(x_values[0] - 1) + fabs(x_values[1] - 2) + fabs(x_values[2] - 3);
    return error < 1e-12 ? 0 : 1;
}
