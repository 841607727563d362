/* convert IN OUT [IN OUT ...]: copy matrices between formats, for against_scipy.py. */
#include <stdio.h>

#include <yoke/files.h>

int main(int count, char **arguments) {
    yoke_context *context = NULL;
    yoke_status status = yoke_context_create(NULL, &context);
    for (int index = 1; status == YOKE_OK && index + 1 < count; index += 2) {
        yoke_matrix matrix;
        status = yoke_matrix_read(context, arguments[index], &matrix);
        if (status == YOKE_OK)
            status = yoke_matrix_write(context, arguments[index + 1], matrix);
        yoke_matrix_destroy(&matrix);
    }
    if (status != YOKE_OK)
        fprintf(stderr, "%s\n", yoke_context_error(context));
    yoke_context_destroy(context);
    return status != YOKE_OK;
}
