#include <stdlib.h>
#define TUNE(name, value)                                                                          \
    (__extension__({                                                                               \
        static long v_ = -1;                                                                       \
        if (v_ < 0) {                                                                              \
            const char *e_ = getenv("T_" name);                                                    \
            v_ = e_ ? atol(e_) : (value);                                                          \
        }                                                                                          \
        v_;                                                                                        \
    }))
