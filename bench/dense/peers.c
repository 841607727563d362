#include "peers.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* MKL keeps its AVX-512 kernels for processors that pass its vendor check, although they are its
 * fastest on AMD's too. These definitions take the place of that check, under its older name and
 * its newer one. MKL still tests for each instruction set. */
typedef int (*vendor_check)(void);
YOKE_API int mkl_serv_intel_cpu_true(void);
YOKE_API vendor_check mkl_serv_get_cpu_true(void);

int mkl_serv_intel_cpu_true(void) {
    return 1;
}

vendor_check mkl_serv_get_cpu_true(void) {
    return mkl_serv_intel_cpu_true;
}

static void *open_library(const char *variable, const char *fallback, int flags) {
    const char *path = getenv(variable);
    bool named = path && *path;
    void *library = dlopen(named ? path : fallback, RTLD_NOW | RTLD_LOCAL | flags);
    if (!library && named)
        bench_fail("%s: %s", variable, dlerror());
    return library;
}

/* function is the address of a function pointer. */
static void find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    if (!address)
        bench_fail("%s", dlerror());
    memcpy(function, (const void *)&address, sizeof address);
}

static void find_routines(void *library, const char *set_threads, peer_library *peer) {
    find(library, set_threads, (void *)&peer->set_threads);
    find(library, "dgesv_", (void *)&peer->dgesv);
    find(library, "dsgesv_", (void *)&peer->dsgesv);
    find(library, "dsposv_", (void *)&peer->dsposv);
    find(library, "zgesv_", (void *)&peer->zgesv);
    find(library, "zcgesv_", (void *)&peer->zcgesv);
    find(library, "zcposv_", (void *)&peer->zcposv);
    find(library, "dgemm_", (void *)&peer->dgemm);
    find(library, "sgemm_", (void *)&peer->sgemm);
    peer->handle = library;
    peer->loaded = true;
}

/* Add the first dotted number in text to the peer's name. */
static void add_version(peer_library *peer, const char *text) {
    const char *version = text + strcspn(text, "0123456789");
    size_t used = strlen(peer->name);
    snprintf(peer->name + used, sizeof peer->name - used, " %.*s",
             (int)strspn(version, "0123456789."), version);
}

static void load_openblas(peer_library *peer) {
    *peer = (peer_library){.name = "OpenBLAS"};
    /* Deep binding keeps its inner calls away from any other BLAS in the process. */
    void *library = open_library("YOKE_BENCH_OPENBLAS", "libopenblas.so.0", RTLD_DEEPBIND);
    if (!library)
        return;
    const char *(*configuration)(void);
    find(library, "openblas_get_config", (void *)&configuration);
    add_version(peer, configuration());
    find_routines(library, "openblas_set_num_threads", peer);
}

static void load_mkl(peer_library *peer) {
    *peer = (peer_library){.name = "MKL"};
    void *library = open_library("YOKE_BENCH_MKL", "libmkl_rt.so", 0);
    if (!library)
        return;
    void (*describe)(char *text, int size);
    char text[256] = "";
    find(library, "MKL_Get_Version_String", (void *)&describe);
    describe(text, sizeof text - 1);
    add_version(peer, text);
    find_routines(library, "MKL_Set_Num_Threads", peer);
}

void peers_load(peer_library peers[PEER_COUNT]) {
    /* MKL's threads spin for 200 ms by default, which the harness would wait out at every turn.
     * 30 ms still spans the gaps inside a call and between the calls of a batch. */
    setenv("KMP_BLOCKTIME", "30", 0);
    load_openblas(&peers[0]);
    load_mkl(&peers[1]);
}
