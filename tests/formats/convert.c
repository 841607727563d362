/* convert IN OUT [IN OUT ...]: copy arrays between formats, for against_scipy.py. */
#include <stdio.h>

#include <yoke/files.h>

int main(int count, char **arguments) {
    const yoke_read_options options = {.allow_complex = true};
    yoke_context *context = NULL;
    yoke_status status = yoke_context_create(NULL, &context);
    for (int index = 1; status == YOKE_OK && index + 1 < count; index += 2) {
        yoke_matrices array;
        status = yoke_matrices_read(context, arguments[index], &options, &array);
        if (status == YOKE_OK)
            status = yoke_matrices_write(context, arguments[index + 1], array);
        yoke_matrices_destroy(&array);
    }
    if (status != YOKE_OK)
        fprintf(stderr, "%s\n", yoke_context_error(context));
    yoke_context_destroy(context);
    return status != YOKE_OK;
}
