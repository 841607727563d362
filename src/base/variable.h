/* The environment. */
#ifndef YOKE_BASE_VARIABLE_H
#define YOKE_BASE_VARIABLE_H

#include <stdlib.h>

#include "base/context.h"

/* NULL if the variable is unset or empty, or the program has more rights than its user. */
static inline const char *yoke_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* The same for a variable that stands in for an option of the context. */
static inline const char *yoke_setting(const yoke_context *context, const char *name) {
    return context->ignores_environment ? NULL : yoke_variable(name);
}

#endif
