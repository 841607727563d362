/* The LU of a panel by cuSOLVER, through its 64-bit interface.
 *
 * Its fast method needs a workspace as large as the panel. That is kept for each stream and only
 * grows, so after a matrix's first panel nothing is allocated and nothing waits. Where there is no
 * room for it, the frugal method serves. */
#include <stdlib.h>

#include "device/cuda/card.h"

/* The workspace holds cuSOLVER's verdict, its 64-bit pivots, and then the part that it asks for. */
enum { ALIGNMENT = 256 };

typedef struct {
    cusolverDnParams_t method;
    size_t offset, device_bytes, host_bytes;
} plan;

bool cuda_factors(const yoke_device *device) {
    cuda_card *card = cuda_card_of(device);
    return cuda_has(card, CUDA_BLAS) && cuda_has(card, CUDA_SOLVER);
}

static yoke_status check(yoke_stream *stream, cusolverStatus_t result, const char *call) {
    static const char *const texts[] = {
        [CUSOLVER_STATUS_NOT_INITIALIZED] = "not initialised",
        [CUSOLVER_STATUS_ALLOC_FAILED] = "out of device memory",
        [CUSOLVER_STATUS_INVALID_VALUE] = "invalid value",
        [CUSOLVER_STATUS_ARCH_MISMATCH] = "the GPU is too old",
        [CUSOLVER_STATUS_EXECUTION_FAILED] = "a kernel failed",
        [CUSOLVER_STATUS_INTERNAL_ERROR] = "internal error",
        [CUSOLVER_STATUS_NOT_SUPPORTED] = "not supported",
    };
    if (result == CUSOLVER_STATUS_SUCCESS)
        return YOKE_OK;
    const char *text = (size_t)result < sizeof texts / sizeof *texts ? texts[result] : NULL;
    yoke_status status = result == CUSOLVER_STATUS_ALLOC_FAILED ? YOKE_ERR_MEMORY : YOKE_ERR_DEVICE;
    return yoke_fault_set(&stream->fault, status, "%s failed: %s (status %d)", call,
                          text ? text : "unexpected error", (int)result);
}

#define REQUIRE(stream, function, ...)                                                             \
    do {                                                                                           \
        const cuda_card *card_ = cuda_card_of((stream)->device);                                   \
        cusolverStatus_t result_;                                                                  \
        CUDA_INSIDE(card_, result_, card_->vendor.solver.function(__VA_ARGS__),                    \
                    CUSOLVER_STATUS_NOT_INITIALIZED);                                              \
        CUDA_TRY(check(stream, result_, #function));                                               \
    } while (0)

static yoke_status set_up(yoke_stream *stream, cuda_handles *handles) {
    cusolverDnHandle_t handle = NULL;
    REQUIRE(stream, cusolverDnCreate, &handle);
    handles->solver = handle;
    REQUIRE(stream, cusolverDnSetStream, handle, stream->native);
    REQUIRE(stream, cusolverDnCreateParams, &handles->fast);
    REQUIRE(stream, cusolverDnCreateParams, &handles->frugal);
    REQUIRE(stream, cusolverDnSetAdvOptions, handles->frugal, CUSOLVERDN_GETRF, CUSOLVER_ALG_1);
    return YOKE_OK;
}

void cuda_solver_close(cuda_card *card, cuda_handles *handles) {
    const cuda_solver *solver = &card->vendor.solver;
    if (handles->fast)
        solver->cusolverDnDestroyParams(handles->fast);
    if (handles->frugal)
        solver->cusolverDnDestroyParams(handles->frugal);
    if (handles->solver)
        CUDA_ATTEMPT_INSIDE(card, solver->cusolverDnDestroy(handles->solver));
    free(handles->host_workspace);
    *handles = (cuda_handles){.blas = handles->blas, .blas_workspace = handles->blas_workspace};
}

static size_t pivot_count(const yoke_getrf *job) {
    return (size_t)(job->rows < job->columns ? job->rows : job->columns);
}

static yoke_status grow_host_workspace(yoke_stream *stream, cuda_handles *handles, size_t bytes) {
    if (handles->host_bytes >= bytes)
        return YOKE_OK;
    CUDA_REQUIRE(cuda_card_of(stream->device), &stream->fault, cuStreamSynchronize, stream->native);
    void *larger = realloc(handles->host_workspace, bytes);
    if (!larger)
        return yoke_fault_set(&stream->fault, YOKE_ERR_MEMORY, "no memory for cuSOLVER");
    handles->host_workspace = larger;
    handles->host_bytes = bytes;
    return YOKE_OK;
}

static yoke_status make_room(yoke_stream *stream, cuda_handles *handles, const yoke_getrf *job,
                             plan *chosen) {
    cudaDataType type = cuda_data_type(job->type, job->is_complex);
    REQUIRE(stream, cusolverDnXgetrf_bufferSize, handles->solver, chosen->method, job->rows,
            job->columns, type, job->a, job->leading, type, &chosen->device_bytes,
            &chosen->host_bytes);
    chosen->offset = (2 + pivot_count(job) * sizeof(int64_t) / ALIGNMENT) * ALIGNMENT;
    CUDA_TRY(grow_host_workspace(stream, handles, chosen->host_bytes));
    return cuda_claim_panel(stream, chosen->offset + chosen->device_bytes);
}

static yoke_status factor(yoke_stream *stream, cuda_handles *handles, const yoke_getrf *job) {
    plan chosen = {.method = handles->fast};
    yoke_status status = make_room(stream, handles, job, &chosen);
    if (status == YOKE_ERR_MEMORY) {
        chosen.method = handles->frugal;
        status = make_room(stream, handles, job, &chosen);
    }
    CUDA_TRY(status);
    char *space = cuda_address(cuda_card_of(stream->device)->memory.panels[stream->lane].pointer);
    void *pivots = space + ALIGNMENT;
    cudaDataType type = cuda_data_type(job->type, job->is_complex);
    REQUIRE(stream, cusolverDnXgetrf, handles->solver, chosen.method, job->rows, job->columns, type,
            job->a, job->leading, pivots, type, space + chosen.offset, chosen.device_bytes,
            handles->host_workspace, chosen.host_bytes, (void *)space);
    /* A GPU is little-endian, so a pivot is narrowed by taking its first half. */
    return cuda_copy(stream, &(yoke_transfer){.target = job->pivots,
                                              .source = pivots,
                                              .target_device = stream->device,
                                              .source_device = stream->device,
                                              .bytes = sizeof(int32_t),
                                              .rows = pivot_count(job),
                                              .target_pitch = sizeof(int32_t),
                                              .source_pitch = sizeof(int64_t)});
}

yoke_status cuda_getrf(yoke_stream *stream, const yoke_getrf *job) {
    cuda_card *card = cuda_card_of(stream->device);
    cuda_handles *handles = &card->vendor.lanes[stream->lane];
    if (pivot_count(job) == 0)
        return YOKE_OK;
    if (!cuda_has(card, CUDA_SOLVER))
        return yoke_fault_set(&stream->fault, YOKE_ERR_DEVICE, "cuSOLVER is not installed");
    yoke_status status = handles->solver ? YOKE_OK : set_up(stream, handles);
    if (status != YOKE_OK) {
        cuda_solver_close(card, handles);
        return status;
    }
    status = factor(stream, handles, job);
    cuda_release_panel(stream);
    return status;
}
