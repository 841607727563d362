/* What a back end provides. A module sees this header and the public ones, and calls nothing in the
 * library.
 *
 * Any thread may call any operation, but a stream is used by one thread at a time. Apart from
 * discover, everything needs an open device. */
#ifndef YOKE_DEVICE_BACKEND_H
#define YOKE_DEVICE_BACKEND_H

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <yoke/device.h>

/* Where an operation that fails leaves its message. The layer above adds the device's name. */
typedef struct {
    char message[1024];
} yoke_fault;

YOKE_PRINTF(3, 4)
static inline yoke_status yoke_fault_set(yoke_fault *fault, yoke_status status, const char *format,
                                         ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(fault->message, sizeof fault->message, format, values);
    va_end(values);
    return status;
}

/* A compiler's messages, as many whole lines as fit. Returns YOKE_ERR_DEVICE. */
static inline yoke_status yoke_fault_set_log(yoke_fault *fault, const char *log) {
    size_t room = sizeof fault->message - 128; /* names will be put before it */
    size_t length = strnlen(log, room);
    const char *line_end = length == room ? memrchr(log, '\n', room) : NULL;
    length = line_end ? (size_t)(line_end - log) : length;
    while (length > 0 && log[length - 1] == '\n')
        length--;
    if (length == 0)
        return yoke_fault_set(fault, YOKE_ERR_DEVICE, "the compiler failed without a message");
    return yoke_fault_set(fault, YOKE_ERR_DEVICE, "%.*s", (int)length, log);
}

#define YOKE_FORKED_MESSAGE                                                                        \
    "its driver was started before fork() and cannot run in the child; fork first, or use exec"

/* The queues of a device. Work in one runs in order, and may overlap that in the others. */
typedef enum {
    YOKE_LANE_COMPUTE,
    YOKE_LANE_URGENT,   /* kernels that overtake those of the first where the device allows */
    YOKE_LANE_UPLOAD,   /* copies into the device, from the host or a peer */
    YOKE_LANE_DOWNLOAD, /* copies to the host */
    YOKE_LANE_DIRECT,   /* for calls that wait for their own result, outside tasks */
    YOKE_LANE_COUNT,
} yoke_lane;

struct yoke_stream {
    yoke_device *device;
    yoke_lane lane;
    void *native;
    void *scratch;
    const char *task; /* the name of the task that is being queued, or NULL */
    yoke_fault fault;
};

typedef struct yoke_backend yoke_backend;

#define YOKE_VENDOR_NVIDIA 0x10de

struct yoke_device {
    /* From discover. */
    const yoke_backend *backend;
    int ordinal; /* the number in its name */
    char model[128];
    char identity[256];     /* model, driver and compiler: what cached results are keyed by */
    unsigned char uuid[16]; /* to know one card behind two back ends; zeros if it has none */
    uint32_t vendor;        /* its maker's PCI number, or 0 */
    int64_t memory_bytes;
    int64_t largest_allocation;
    bool has_fp64;
    bool is_host;
    yoke_device_rates nominal; /* a rough guess from its specification */
    void *state;               /* the back end's own */

    /* From open. */
    int64_t free_bytes; /* less what the back end itself will need */
    int largest_group;
    yoke_stream streams[YOKE_LANE_COUNT];

    /* The library's. */
    char name[32];
    yoke_context *context;
    struct yoke_device_books *books;
};

/* `rows` pieces of `bytes` each. A NULL device is the host. */
typedef struct {
    void *target;
    const void *source;
    yoke_device *target_device, *source_device;
    size_t bytes;
    size_t rows; /* 0: 1 */
    size_t target_pitch, source_pitch;
} yoke_transfer;

/* A point in a stream. */
typedef struct yoke_event yoke_event;

/* From malloc(). */
typedef struct {
    void *data;
    size_t bytes;
} yoke_binary;

/* A launch that has been checked against its kernel's parameters. No extent is 0. */
typedef struct {
    void *kernel;
    int64_t groups[3];
    int group[3];
    const yoke_argument *arguments;
    int argument_count;
    double flops, bytes;
} yoke_grid;

static inline size_t yoke_argument_size(const yoke_argument *argument) {
    return argument->type == YOKE_ARGUMENT_INT32 || argument->type == YOKE_ARGUMENT_FLOAT ? 4 : 8;
}

typedef enum { YOKE_TYPE_FP64, YOKE_TYPE_FP32, YOKE_TYPE_FP16, YOKE_TYPE_BF16 } yoke_type;

/* C += alpha op(A) op(B), column-major. C is FP64 if the operands are, and otherwise FP32. Sums
 * are in C's type, and FP32 operands are not rounded.
 *
 * In this job and the next two, FP64 and FP32 entries may be complex. They are then aligned to
 * their size, and a transpose is also conjugated. */
typedef struct {
    yoke_type operands;
    int64_t rows, columns, depth;
    double alpha;
    const void *a, *b;
    void *c;
    int64_t a_leading, b_leading, c_leading;
    bool a_transposed, b_transposed;
    bool is_complex;
} yoke_gemm;

/* B = op(T)^-1 B, in FP64 or FP32. */
typedef struct {
    yoke_type type;
    int64_t order, columns;
    const void *t;
    void *b;
    int64_t t_leading, b_leading;
    bool upper; /* as stored */
    bool transposed, unit;
    bool is_complex;
} yoke_trsm;

/* LU with partial pivoting of a tall block, in FP64 or FP32. Pivots count from 1, as LAPACK's do. A
 * zero pivot is no error: it stays on the diagonal. */
typedef struct {
    yoke_type type;
    int64_t rows, columns;
    void *a;
    int64_t leading;
    int32_t *pivots;
    bool is_complex;
} yoke_getrf;

/* Where signatures are rewritten, a kernel's name in the text starts with this. */
#define YOKE_KERNEL_PREFIX "yoke_kernel_"
#define YOKE_KERNEL_NAME_SIZE 128 /* without it */

struct yoke_backend {
    const char *kind;

    /* Allocate an array of zeroed devices with calloc() and fill in their first part, opening none.
     * With no device, fail and say why. */
    yoke_status (*discover)(yoke_device **devices, int *count, yoke_fault *fault);
    /* Free the state of a device, which is closed. */
    void (*forget)(yoke_device *device);
    /* Fill in the second part; of each stream, only native. A failure leaves it closed. */
    yoke_status (*open)(yoke_device *device, yoke_fault *fault);
    void (*close)(yoke_device *device);
    void *(*native)(yoke_device *device);

    /* Addresses are aligned to 256 bytes. YOKE_ERR_MEMORY if the device is full. */
    yoke_status (*allocate)(yoke_device *device, size_t bytes, void **address, yoke_fault *fault);
    /* No queued work may use it. */
    void (*free)(yoke_device *device, void *address);
    yoke_status (*adopt)(yoke_device *device, void *native, size_t bytes, void **address,
                         yoke_fault *fault);
    void (*disown)(yoke_device *device, void *address);
    /* YOKE_ERR_ARGUMENT unless the bytes lie in one block of the device's. NULL if it cannot tell.
     */
    yoke_status (*holds)(yoke_device *device, const void *address, size_t bytes, yoke_fault *fault);
    /* Host memory that every device of this back end copies at full speed, without blocking. */
    yoke_status (*allocate_pinned)(yoke_device *device, size_t bytes, void **host,
                                   yoke_fault *fault);
    void (*free_pinned)(yoke_device *device, void *host);

    /* Whether a device of the same back end, which is open, can be copied from directly. */
    bool (*reaches)(yoke_device *device, yoke_device *peer);
    /* One end is the stream's device. Host memory that is not pinned may make it block. */
    yoke_status (*copy)(yoke_stream *stream, const yoke_transfer *transfer);

    /* The text that maps the dialect to the device's language. */
    const char *prelude;
    /* Pointer parameters become a buffer and an offset, as OpenCL needs. */
    bool splits_addresses;
    /* Each kernel gets a function that takes its arguments from an array, as the CPU needs. */
    bool adds_entries;
    /* Compile a whole text, prelude included. The binary may be cached and loaded by a later
     * process on a device with the same identity. NULL if load needs no binary. */
    yoke_status (*compile)(yoke_device *device, const char *name, const char *text,
                           yoke_binary *binary, yoke_fault *fault);
    yoke_status (*load)(yoke_device *device, const yoke_binary *binary, void **module,
                        yoke_fault *fault);
    /* The kernel lasts as long as its module. */
    yoke_status (*find_kernel)(yoke_device *device, void *module, const char *name, void **kernel,
                               int *largest_group, yoke_fault *fault);
    void (*unload)(yoke_device *device, void *module);
    yoke_status (*launch)(yoke_stream *stream, const yoke_grid *grid);

    /* Mark the end of what the stream holds now, and see that it is on its way to the device. */
    yoke_status (*record)(yoke_stream *stream, yoke_event **event);
    /* Make the stream's later work follow an event of the same device. */
    yoke_status (*follow)(yoke_stream *stream, yoke_event *event);
    /* *reached_ns is 0 until it is reached; then it is when, on yoke_clock_ns()'s scale. */
    yoke_status (*poll)(yoke_device *device, yoke_event *event, int64_t *reached_ns,
                        yoke_fault *fault);
    /* It need not have been reached. */
    void (*release)(yoke_device *device, yoke_event *event);
    /* Wait until the stream is empty. */
    yoke_status (*finish)(yoke_stream *stream);

    /* The vendor's libraries. Each may be NULL; portable kernels then stand in. */
    bool (*multiplies)(const yoke_device *device, yoke_type operands);
    yoke_status (*gemm)(yoke_stream *stream, const yoke_gemm *job);
    /* Whether trsm and getrf can be called. The first call may load a library. */
    bool (*factors)(const yoke_device *device);
    yoke_status (*trsm)(yoke_stream *stream, const yoke_trsm *job);
    yoke_status (*getrf)(yoke_stream *stream, const yoke_getrf *job);
};

/* The one function that a module exports. */
YOKE_API const yoke_backend *yoke_backend_table(void);

#endif
