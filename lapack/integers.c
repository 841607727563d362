/* LAPACK's integers have 32 or 64 bits, and its plain names do not say which. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "call.h"

typedef void (*version_function)(int64_t *major, int64_t *minor, int64_t *patch);

/* A plug-in's libraries are not in the global scope, so look among the caller's own first. */
static void *find_for(const void *caller, const char *name) {
    Dl_info place;
    void *library =
        dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    address = address ? address : dlsym(RTLD_DEFAULT, name);
    dlerror(); /* not the program's */
    return address;
}

/* Ask the program's LAPACK for its version, and see how much of an integer it writes. */
static bool other_lapack_is_wide(const void *caller) {
    const void *address = find_for(caller, "ilaver_");
    if (!address)
        return false;
    version_function version;
    memcpy((void *)&version, (const void *)&address, sizeof version);
    int64_t numbers[] = {-1, -1, -1};
    version(&numbers[0], &numbers[1], &numbers[2]);
    return numbers[0] >= 0 && numbers[0] <= INT16_MAX;
}

bool lapack_plain_names_are_wide(const void *caller) {
    static atomic_int bits = YOKE_LAPACK_BITS; /* 0 until it is known */
    if (atomic_load(&bits) == 0)
        atomic_store(&bits, other_lapack_is_wide(caller) ? 64 : 32);
    return atomic_load(&bits) == 64;
}

int64_t lapack_integer(const void *address, bool wide) {
    return wide ? *(const int64_t *)address : *(const int32_t *)address;
}

void lapack_set_integer(void *address, bool wide, int64_t value) {
    if (wide)
        *(int64_t *)address = value;
    else
        *(int32_t *)address = (int32_t)value;
}

/* From the end, so that a wide one overwrites only those that have been read. */
void lapack_finish_pivots(void *ipiv, bool wide, int64_t count) {
    const int64_t size = wide ? sizeof(int64_t) : sizeof(int32_t);
    for (int64_t i = count - 1; i >= 0; i--) {
        int32_t pivot;
        memcpy(&pivot, (const int32_t *)ipiv + i, sizeof pivot);
        lapack_set_integer((char *)ipiv + i * size, wide, pivot + 1);
    }
}
