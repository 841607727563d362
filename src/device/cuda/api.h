/* NVIDIA's libraries as tables of functions. Nothing links to them, so one binary serves machines
 * with any of them missing. Each entry takes its type and its versioned name from their headers. */
#ifndef YOKE_DEVICE_CUDA_API_H
#define YOKE_DEVICE_CUDA_API_H

#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>
#include <nvrtc.h>

#include "device/backend.h"

// clang-format off
#define CUDA_DRIVER_FUNCTIONS(X)                                                                   \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString)                          \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetUuid)                       \
    X(cuDeviceGetAttribute) X(cuDeviceTotalMem) X(cuDeviceCanAccessPeer)                           \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent)                   \
    X(cuCtxPopCurrent) X(cuCtxGetStreamPriorityRange) X(cuCtxEnablePeerAccess)                     \
    X(cuStreamCreateWithPriority) X(cuStreamDestroy) X(cuStreamQuery) X(cuStreamSynchronize)       \
    X(cuStreamWaitEvent) X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery)       \
    X(cuEventSynchronize) X(cuEventElapsedTime)                                                    \
    X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree) X(cuMemGetAddressRange) X(cuMemHostAlloc)           \
    X(cuMemFreeHost) X(cuPointerGetAttributes)                                                     \
    X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) X(cuMemcpyPeerAsync)            \
    X(cuMemcpy2DAsync) X(cuMemcpy3DPeerAsync)                                                      \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute)             \
    X(cuLaunchKernel)

#define CUDA_NVRTC_FUNCTIONS(X)                                                                    \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)  \
    X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize)  \
    X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)

#define CUDA_BLAS_FUNCTIONS(X)                                                                     \
    X(cublasCreate) X(cublasDestroy) X(cublasGetStatusString) X(cublasSetStream)                   \
    X(cublasSetWorkspace) X(cublasSetMathMode) X(cublasGemmEx_64) X(cublasStrsm_64)                \
    X(cublasDtrsm_64) X(cublasCtrsm_64) X(cublasZtrsm_64)

#define CUDA_SOLVER_FUNCTIONS(X)                                                                   \
    X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) X(cusolverDnCreateParams)      \
    X(cusolverDnDestroyParams) X(cusolverDnSetAdvOptions) X(cusolverDnXgetrf_bufferSize)           \
    X(cusolverDnXgetrf)
// clang-format on

/* A table's member, and its entry in a list of names, which are ended by a NULL. */
#define CUDA_MEMBER(function) __typeof__(function) *function; // NOLINT(bugprone-macro-parentheses)
#define CUDA_QUOTE(text) #text
#define CUDA_NAME(function) CUDA_QUOTE(function),

typedef struct {
    CUDA_DRIVER_FUNCTIONS(CUDA_MEMBER)
    int version; /* of CUDA, as 1000 major + 10 minor */
} cuda_driver;

typedef struct {
    CUDA_NVRTC_FUNCTIONS(CUDA_MEMBER)
    int major, minor;
} cuda_nvrtc;

typedef struct {
    CUDA_BLAS_FUNCTIONS(CUDA_MEMBER)
} cuda_blas;

typedef struct {
    CUDA_SOLVER_FUNCTIONS(CUDA_MEMBER)
} cuda_solver;

typedef enum { CUDA_DRIVER, CUDA_NVRTC, CUDA_BLAS, CUDA_SOLVER } cuda_library;

/* Fill a table with the named functions of the newest release that a driver of that version can
 * run. A library stays loaded for the life of the process. */
yoke_status cuda_load(cuda_library library, int driver_version, const char *const *names,
                      void *table, yoke_fault *fault);

/* It is initialised too. */
yoke_status cuda_load_driver(cuda_driver *driver, yoke_fault *fault);
yoke_status cuda_load_nvrtc(cuda_nvrtc *nvrtc, int driver_version, yoke_fault *fault);
yoke_status cuda_load_blas(cuda_blas *blas, int driver_version, yoke_fault *fault);
yoke_status cuda_load_solver(cuda_solver *solver, int driver_version, yoke_fault *fault);

/* The status and message for a call's result. */
yoke_status cuda_check(const cuda_driver *driver, CUresult result, const char *call,
                       yoke_fault *fault);

#define CUDA_TRY(call)                                                                             \
    do {                                                                                           \
        yoke_status tried_ = (call);                                                               \
        if (tried_ != YOKE_OK)                                                                     \
            return tried_;                                                                         \
    } while (0)

static inline CUdeviceptr cuda_pointer(const void *address) {
    return (CUdeviceptr)(uintptr_t)address;
}

static inline void *cuda_address(CUdeviceptr pointer) {
    return (void *)(uintptr_t)pointer; // NOLINT(performance-no-int-to-ptr)
}

#endif
