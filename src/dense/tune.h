#include <stdlib.h>
__attribute__((weak, visibility("default"))) int yoke_tune_gen = 1;
#define TUNE(name, value)                                                                          \
    (__extension__({                                                                               \
        static long v_;                                                                            \
        static int g_;                                                                             \
        if (g_ != yoke_tune_gen) {                                                                 \
            const char *e_ = getenv("T_" name);                                                    \
            v_ = e_ ? atol(e_) : (value);                                                          \
            g_ = yoke_tune_gen;                                                                    \
        }                                                                                          \
        v_;                                                                                        \
    }))
