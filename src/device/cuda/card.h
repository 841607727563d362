/* The state of one GPU, and the parts of the back end. */
#ifndef YOKE_DEVICE_CUDA_CARD_H
#define YOKE_DEVICE_CUDA_CARD_H

#include <pthread.h>
#include <stdatomic.h>

#include "device/cuda/compile.h"

enum { CUDA_MOST_PARKED = 64 };

typedef struct {
    CUdeviceptr pointer;
    size_t bytes;
} cuda_block;

typedef struct {
    pthread_mutex_t lock;
    cuda_block parked[CUDA_MOST_PARKED]; /* freed while the card was busy */
    int parked_count;
    cuda_block panels[YOKE_LANE_COUNT];  /* cuSOLVER's workspaces */
    bool panel_claimed[YOKE_LANE_COUNT]; /* work that uses it is being queued */
} cuda_memory;

typedef struct {
    pthread_mutex_t lock;
    yoke_event *made;  /* all of them */
    yoke_event *spare; /* those that were released */
    CUevent anchor;    /* it has been reached */
    int64_t anchor_ns;
    struct {
        int64_t recorded;             /* how many */
        int64_t last_timed, timed_ns; /* the latest that has been given a time */
    } lanes[YOKE_LANE_COUNT];
} cuda_events;

/* What the vendor's libraries need for one stream. It is made at first use. */
typedef struct {
    cublasHandle_t blas;
    void *blas_workspace;
    cusolverDnHandle_t solver;
    cusolverDnParams_t fast, frugal;
    void *host_workspace;
    size_t host_bytes;
} cuda_handles;

typedef enum { CUDA_UNKNOWN, CUDA_YES, CUDA_NO } cuda_answer;

typedef struct {
    pthread_mutex_t lock;
    _Atomic cuda_answer has_blas, has_solver;
    cuda_blas blas;
    cuda_solver solver;
    cuda_handles lanes[YOKE_LANE_COUNT];
} cuda_vendor;

typedef struct {
    cuda_driver driver;
    cuda_nvrtc nvrtc;
    CUdevice handle;
    int capability; /* 90 for 9.0 */
    cuda_target target;
    int most_groups[3];
    int most_pitch;

    CUcontext context;
    _Atomic cuda_answer reaches[64]; /* by the peer's ordinal */
    cuda_memory memory;
    cuda_events events;
    cuda_vendor vendor;
} cuda_card;

static inline cuda_card *cuda_card_of(const yoke_device *device) {
    return device->state;
}

/* Set result to the value of call, made with the card's context current. The thread's own context
 * is then put back. `refused` is the result if the context cannot be entered. */
#define CUDA_INSIDE(card, result, call, refused)                                                   \
    do {                                                                                           \
        CUresult entered_ = (card)->driver.cuCtxPushCurrent((card)->context);                      \
        (result) = entered_ == CUDA_SUCCESS ? (call) : (refused);                                  \
        if (entered_ == CUDA_SUCCESS)                                                              \
            (card)->driver.cuCtxPopCurrent(&(CUcontext){NULL});                                    \
    } while (0)

/* Call a function of the driver in that way. */
#define CUDA_CALL(card, result, function, ...)                                                     \
    CUDA_INSIDE(card, result, (card)->driver.function(__VA_ARGS__), entered_)

/* Likewise, but return from the enclosing function if it fails. */
#define CUDA_REQUIRE(card, fault, function, ...)                                                   \
    do {                                                                                           \
        CUresult result_;                                                                          \
        CUDA_CALL(card, result_, function, __VA_ARGS__);                                           \
        CUDA_TRY(cuda_check(&(card)->driver, result_, #function, fault));                          \
    } while (0)

/* Likewise, for clearing up, where a failure changes nothing. */
#define CUDA_ATTEMPT_INSIDE(card, call)                                                            \
    do {                                                                                           \
        int ignored_;                                                                              \
        CUDA_INSIDE(card, ignored_, (int)(call), 0);                                               \
        (void)ignored_;                                                                            \
    } while (0)
#define CUDA_ATTEMPT(card, function, ...)                                                          \
    CUDA_ATTEMPT_INSIDE(card, (card)->driver.function(__VA_ARGS__))

/* discover.c */
yoke_status cuda_discover(yoke_device **devices, int *count, yoke_fault *fault);
void cuda_forget(yoke_device *device);

/* memory.c */
yoke_status cuda_allocate(yoke_device *device, size_t bytes, void **address, yoke_fault *fault);
void cuda_free(yoke_device *device, void *address);
yoke_status cuda_holds(yoke_device *device, const void *address, size_t bytes, yoke_fault *fault);
yoke_status cuda_adopt(yoke_device *device, void *native, size_t bytes, void **address,
                       yoke_fault *fault);
yoke_status cuda_allocate_pinned(yoke_device *device, size_t bytes, void **host, yoke_fault *fault);
void cuda_free_pinned(yoke_device *device, void *host);
/* Make the stream's panel workspace at least that large, and keep it from being freed for room
 * until it is released. */
yoke_status cuda_claim_panel(yoke_stream *stream, size_t bytes);
void cuda_release_panel(yoke_stream *stream);
/* Give the driver the parked blocks, if no stream is busy. */
void cuda_memory_tidy(yoke_device *device);
void cuda_memory_close(yoke_device *device);

/* copy.c */
bool cuda_reaches(yoke_device *device, yoke_device *peer);
yoke_status cuda_copy(yoke_stream *stream, const yoke_transfer *transfer);

/* events.c */
yoke_status cuda_events_open(yoke_device *device, yoke_fault *fault);
void cuda_events_close(yoke_device *device);
yoke_status cuda_record(yoke_stream *stream, yoke_event **event);
yoke_status cuda_follow(yoke_stream *stream, yoke_event *event);
yoke_status cuda_poll(yoke_device *device, yoke_event *event, int64_t *reached_ns,
                      yoke_fault *fault);
void cuda_release(yoke_device *device, yoke_event *event);

/* kernels.c */
yoke_status cuda_build(yoke_device *device, const char *name, const char *text, yoke_binary *binary,
                       yoke_fault *fault);
yoke_status cuda_load_module(yoke_device *device, const yoke_binary *binary, void **module,
                             yoke_fault *fault);
yoke_status cuda_find_kernel(yoke_device *device, void *module, const char *name, void **kernel,
                             int *largest_group, yoke_fault *fault);
void cuda_unload(yoke_device *device, void *module);
yoke_status cuda_launch(yoke_stream *stream, const yoke_grid *grid);

/* blas.c */
size_t cuda_blas_workspace_bytes(const cuda_card *card);
bool cuda_multiplies(const yoke_device *device, yoke_type operands);
yoke_status cuda_gemm(yoke_stream *stream, const yoke_gemm *job);
yoke_status cuda_trsm(yoke_stream *stream, const yoke_trsm *job);
void cuda_blas_close(cuda_card *card, cuda_handles *handles);
cudaDataType cuda_data_type(yoke_type type, bool is_complex);
/* Whether cuBLAS or cuSOLVER is here. The first call loads it. */
bool cuda_has(cuda_card *card, cuda_library library);

/* solver.c */
bool cuda_factors(const yoke_device *device);
yoke_status cuda_getrf(yoke_stream *stream, const yoke_getrf *job);
void cuda_solver_close(cuda_card *card, cuda_handles *handles);

#endif
