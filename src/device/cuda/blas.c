/* Products and triangular solves by cuBLAS, through its 64-bit interface. Each stream has a handle
 * and a workspace of its own, which is what makes results repeat while streams overlap. */
#include "device/cuda/card.h"

bool cuda_has(cuda_card *card, cuda_library library) {
    cuda_vendor *vendor = &card->vendor;
    _Atomic cuda_answer *answer = library == CUDA_BLAS ? &vendor->has_blas : &vendor->has_solver;
    if (*answer != CUDA_UNKNOWN)
        return *answer == CUDA_YES;
    pthread_mutex_lock(&vendor->lock);
    if (*answer == CUDA_UNKNOWN) {
        yoke_fault ignored;
        int version = card->driver.version;
        yoke_status status = library == CUDA_BLAS
                                 ? cuda_load_blas(&vendor->blas, version, &ignored)
                                 : cuda_load_solver(&vendor->solver, version, &ignored);
        *answer = status == YOKE_OK ? CUDA_YES : CUDA_NO;
    }
    pthread_mutex_unlock(&vendor->lock);
    return *answer == CUDA_YES;
}

bool cuda_multiplies(const yoke_device *device, yoke_type operands) {
    cuda_card *card = cuda_card_of(device);
    return (operands != YOKE_TYPE_BF16 || card->capability >= 80) && cuda_has(card, CUDA_BLAS);
}

/* As NVIDIA recommends. */
size_t cuda_blas_workspace_bytes(const cuda_card *card) {
    return (size_t)(card->capability >= 90 ? 32 : 4) << 20;
}

cudaDataType cuda_data_type(yoke_type type, bool is_complex) {
    static const cudaDataType types[][2] = {[YOKE_TYPE_FP64] = {CUDA_R_64F, CUDA_C_64F},
                                            [YOKE_TYPE_FP32] = {CUDA_R_32F, CUDA_C_32F},
                                            [YOKE_TYPE_FP16] = {CUDA_R_16F},
                                            [YOKE_TYPE_BF16] = {CUDA_R_16BF}};
    return types[type][is_complex];
}

static yoke_status check(yoke_stream *stream, cublasStatus_t result, const char *call) {
    if (result == CUBLAS_STATUS_SUCCESS)
        return YOKE_OK;
    yoke_status status = result == CUBLAS_STATUS_ALLOC_FAILED ? YOKE_ERR_MEMORY : YOKE_ERR_DEVICE;
    return yoke_fault_set(&stream->fault, status, "%s failed: %s", call,
                          cuda_card_of(stream->device)->vendor.blas.cublasGetStatusString(result));
}

#define REQUIRE(stream, function, ...)                                                             \
    do {                                                                                           \
        const cuda_card *card_ = cuda_card_of((stream)->device);                                   \
        cublasStatus_t result_;                                                                    \
        CUDA_INSIDE(card_, result_, card_->vendor.blas.function(__VA_ARGS__),                      \
                    CUBLAS_STATUS_NOT_INITIALIZED);                                                \
        CUDA_TRY(check(stream, result_, #function));                                               \
    } while (0)

static yoke_status set_up(yoke_stream *stream, cuda_handles *handles) {
    size_t bytes = cuda_blas_workspace_bytes(cuda_card_of(stream->device));
    CUDA_TRY(cuda_allocate(stream->device, bytes, &handles->blas_workspace, &stream->fault));
    cublasHandle_t handle = NULL;
    REQUIRE(stream, cublasCreate, &handle);
    handles->blas = handle;
    /* In this order: setting the stream drops the workspace. The default mode has no TF32. */
    REQUIRE(stream, cublasSetStream, handle, stream->native);
    REQUIRE(stream, cublasSetWorkspace, handle, handles->blas_workspace, bytes);
    REQUIRE(stream, cublasSetMathMode, handle,
            CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    return YOKE_OK;
}

void cuda_blas_close(cuda_card *card, cuda_handles *handles) {
    if (handles->blas)
        CUDA_ATTEMPT_INSIDE(card, card->vendor.blas.cublasDestroy(handles->blas));
    if (handles->blas_workspace)
        CUDA_ATTEMPT(card, cuMemFree, cuda_pointer(handles->blas_workspace));
    handles->blas = NULL;
    handles->blas_workspace = NULL;
}

static yoke_status get_handle(yoke_stream *stream, cublasHandle_t *handle) {
    cuda_card *card = cuda_card_of(stream->device);
    cuda_handles *handles = &card->vendor.lanes[stream->lane];
    if (!cuda_has(card, CUDA_BLAS))
        return yoke_fault_set(&stream->fault, YOKE_ERR_DEVICE, "cuBLAS is not installed");
    yoke_status status = handles->blas ? YOKE_OK : set_up(stream, handles);
    if (status != YOKE_OK)
        cuda_blas_close(card, handles);
    *handle = handles->blas;
    return status;
}

static cublasOperation_t operation(bool transposed, bool is_complex) {
    return !transposed ? CUBLAS_OP_N : is_complex ? CUBLAS_OP_C : CUBLAS_OP_T;
}

static yoke_status multiply(yoke_stream *stream, const yoke_gemm *job) {
    cublasHandle_t handle = NULL;
    CUDA_TRY(get_handle(stream, &handle));
    /* The scalars have the type of the sums, and are read before the call returns. A real one
     * is the first half of a complex one. */
    bool wide = job->operands == YOKE_TYPE_FP64;
    const cuDoubleComplex wide_scalars[] = {{job->alpha, 0}, {1, 0}};
    const cuComplex scalars[] = {{(float)job->alpha, 0}, {1, 0}};
    const void *alpha = wide ? (const void *)&wide_scalars[0] : &scalars[0];
    const void *beta = wide ? (const void *)&wide_scalars[1] : &scalars[1];
    cudaDataType operands = cuda_data_type(job->operands, job->is_complex);
    cudaDataType sums = cuda_data_type(wide ? YOKE_TYPE_FP64 : YOKE_TYPE_FP32, job->is_complex);
    REQUIRE(stream, cublasGemmEx_64, handle, operation(job->a_transposed, job->is_complex),
            operation(job->b_transposed, job->is_complex), job->rows, job->columns, job->depth,
            alpha, job->a, operands, job->a_leading, job->b, operands, job->b_leading, beta, job->c,
            sums, job->c_leading, wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
            CUBLAS_GEMM_DEFAULT);
    return YOKE_OK;
}

/* Tensor cores are at their best only if a column's length is a multiple of 16 bytes, so the last
 * few rows of a tall product get a call of their own. */
yoke_status cuda_gemm(yoke_stream *stream, const yoke_gemm *job) {
    enum { MULTIPLE = 8, TALL = 1024 };
    if (job->rows == 0 || job->columns == 0 || job->depth == 0)
        return YOKE_OK;
    bool is_narrow = job->operands == YOKE_TYPE_FP16 || job->operands == YOKE_TYPE_BF16;
    if (!is_narrow || job->rows < TALL || job->rows % MULTIPLE == 0)
        return multiply(stream, job);
    yoke_gemm part = *job;
    part.rows -= job->rows % MULTIPLE;
    CUDA_TRY(multiply(stream, &part));
    part.a = (const uint16_t *)job->a + part.rows * (job->a_transposed ? job->a_leading : 1);
    part.c = (float *)job->c + part.rows;
    part.rows = job->rows % MULTIPLE;
    return multiply(stream, &part);
}

static cublasStatus_t call_trsm(const cuda_blas *blas, cublasHandle_t handle, cublasFillMode_t fill,
                                cublasOperation_t form, cublasDiagType_t diagonal,
                                const yoke_trsm *job) {
#define ARGUMENTS(one)                                                                             \
    handle, CUBLAS_SIDE_LEFT, fill, form, diagonal, job->order, job->columns, one, job->t,         \
        job->t_leading, job->b, job->b_leading
    const cuDoubleComplex wide_one = {1, 0};
    const cuComplex one = {1, 0};
    if (job->type == YOKE_TYPE_FP64)
        return job->is_complex ? blas->cublasZtrsm_64(ARGUMENTS(&wide_one))
                               : blas->cublasDtrsm_64(ARGUMENTS(&wide_one.x));
    return job->is_complex ? blas->cublasCtrsm_64(ARGUMENTS(&one))
                           : blas->cublasStrsm_64(ARGUMENTS(&one.x));
#undef ARGUMENTS
}

yoke_status cuda_trsm(yoke_stream *stream, const yoke_trsm *job) {
    if (job->order == 0 || job->columns == 0)
        return YOKE_OK;
    cublasHandle_t handle = NULL;
    CUDA_TRY(get_handle(stream, &handle));
    cublasFillMode_t fill = job->upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    cublasDiagType_t diagonal = job->unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    cublasOperation_t form = operation(job->transposed, job->is_complex);
    const cuda_card *card = cuda_card_of(stream->device);
    cublasStatus_t result;
    CUDA_INSIDE(card, result, call_trsm(&card->vendor.blas, handle, fill, form, diagonal, job),
                CUBLAS_STATUS_NOT_INITIALIZED);
    return check(stream, result, "cuBLAS's trsm");
}
