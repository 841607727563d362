#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/context.h"

void *yoke_module_open(yoke_context *context, const char *name) {
    /* The second serves programs of the build tree that link the library's objects directly. */
    static const char *const folders[] = {"yoke", "../lib/yoke"};
    Dl_info library;
    const char *slash = dladdr(folders, &library) ? strrchr(library.dli_fname, '/') : NULL;
    if (!slash) {
        yoke_warn(context, "the %s module is not used: the library's folder is unknown", name);
        return NULL;
    }
    /* Threads that a module starts must not take the host program's signals. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    void *module = NULL;
    char reason[YOKE_MESSAGE_SIZE / 2] = "";
    for (int i = 0; i < 2 && !module; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s/%s.so", (int)(slash - library.dli_fname),
                 library.dli_fname, folders[i], name);
        module = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
        if (!module && i == 0)
            snprintf(reason, sizeof reason, "%s", dlerror());
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!module)
        yoke_warn(context, "the %s module is not used: %s", name, reason);
    return module;
}

yoke_module_function yoke_module_find(void *module, const char *name) {
    return (yoke_module_function)dlsym(module, name);
}
