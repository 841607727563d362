/* Factor once and solve many times: implicit time steps of heat flow along a rod.
 *
 * A step solves (I + R T) u' = u, where T has 2 on its diagonal and -1 beside it. A sine wave is
 * an eigenvector of T, so each step divides it by a known number. */
#include <math.h>
#include <stdio.h>

#include <yoke/yoke.h>

enum { POINTS = 400, STEPS = 20 };
#define R 500.0
#define ANGLE (acos(-1) / (POINTS + 1))

static void fill_matrix(yoke_matrix a) {
    for (int i = 0; i < POINTS; i++) {
        *yoke_matrix_at(a, i, i) = 1 + 2 * R;
        if (i > 0)
            *yoke_matrix_at(a, i, i - 1) = *yoke_matrix_at(a, i - 1, i) = -R;
    }
}

static yoke_status take_steps(yoke_context *context, yoke_matrix u) {
    yoke_matrix a;
    yoke_lu *lu = NULL;
    yoke_status status = yoke_matrix_create(context, POINTS, POINTS, YOKE_COLUMN_MAJOR, &a);
    if (status == YOKE_OK) {
        fill_matrix(a);
        status = yoke_lu_create(context, a, &(yoke_solve_options){.right_hand_sides = STEPS}, &lu);
    }
    /* The answer may overwrite the right-hand side. */
    for (int step = 0; step < STEPS && status == YOKE_OK; step++)
        status = yoke_lu_solve(lu, false, u, u, NULL);
    yoke_lu_destroy(lu); /* first, since it borrows a */
    yoke_matrix_destroy(&a);
    return status;
}

int main(void) {
    double u[POINTS];
    for (int i = 0; i < POINTS; i++)
        u[i] = sin((i + 1) * ANGLE);

    yoke_context *context;
    yoke_status status = yoke_context_create(NULL, &context);
    if (status == YOKE_OK)
        status = take_steps(context, (yoke_matrix){.data = u, .rows = POINTS, .columns = 1});
    if (status != YOKE_OK)
        fprintf(stderr, "%s\n", yoke_context_error(context));
    yoke_context_destroy(context);

    double decay = pow(1 + 4 * R * pow(sin(ANGLE / 2), 2), -STEPS);
    double error = 0;
    for (int i = 0; i < POINTS; i++)
        error += fabs(u[i] - decay * sin((i + 1) * ANGLE)) / POINTS;
    printf("after %d steps the wave is %.6f high; the mean error is %.1e\n", STEPS, decay, error);
    return status == YOKE_OK && error < 1e-10 ? 0 : 1;
}
