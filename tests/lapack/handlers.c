/* A program's own error handlers, which record what they are told. */
#include <stdio.h>

#include <yoke/context.h>

YOKE_API char last_error[64];
YOKE_API void xerbla_(const char *name, const int *argument, size_t length);
YOKE_API void LAPACKE_xerbla(const char *name, int info);

void xerbla_(const char *name, const int *argument, size_t length) {
    snprintf(last_error, sizeof last_error, "%.*s %d", (int)length, name, *argument);
}

void LAPACKE_xerbla(const char *name, int info) {
    snprintf(last_error, sizeof last_error, "%s %d", name, info);
}
