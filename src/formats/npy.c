/* The values of a .npy file, a block at a time. Doubles are read straight into the matrix. */
#include "formats/npy.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "formats/parallel.h"
#include "formats/read.h"

#define PART_VALUES (1 << 15)
#define PARTS_A_THREAD 16
#define MOST_PARTS 256

static double from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    if (exponent == 31)
        return fraction ? NAN : INFINITY;
    int64_t units = exponent ? (int64_t)(1024 + fraction) << (exponent - 1) : fraction;
    return (double)units * (bits >> 15 ? -0x1p-24 : 0x1p-24);
}

/* Convert values, which may be in place, and return how many precede one that is not finite. */
typedef int64_t (*converter)(const char *bytes, int64_t count, double *out);

#define CONVERTER(name, type, to_double)                                                           \
    static int64_t name(const char *bytes, int64_t count, double *out) {                           \
        for (int64_t index = 0; index < count; index++) {                                          \
            type value;                                                                            \
            memcpy(&value, bytes + (size_t)index * sizeof value, sizeof value);                    \
            out[index] = (double)(to_double);                                                      \
            if (!isfinite(out[index]))                                                             \
                return index;                                                                      \
        }                                                                                          \
        return count;                                                                              \
    }

CONVERTER(convert_bool, uint8_t, value != 0)
CONVERTER(convert_int8, int8_t, value)
CONVERTER(convert_int16, int16_t, value)
CONVERTER(convert_int32, int32_t, value)
CONVERTER(convert_int64, int64_t, value)
CONVERTER(convert_uint8, uint8_t, value)
CONVERTER(convert_uint16, uint16_t, value)
CONVERTER(convert_uint32, uint32_t, value)
CONVERTER(convert_uint64, uint64_t, value)
CONVERTER(convert_half, uint16_t, from_half(value))
CONVERTER(convert_float, float, value)
CONVERTER(convert_double, double, value)
CONVERTER(convert_long_double, long double, value)

typedef struct {
    const char *name;
    size_t bytes;
    converter convert;
} value_type;

/* As in NumPy, f16 is this machine's long double: the file does not say which kind it holds. */
static const value_type types[] = {
    {"f8", 8, convert_double},        {"f4", 4, convert_float},  {"f2", 2, convert_half},
    {"i8", 8, convert_int64},         {"i4", 4, convert_int32},  {"i2", 2, convert_int16},
    {"i1", 1, convert_int8},          {"u8", 8, convert_uint64}, {"u4", 4, convert_uint32},
    {"u2", 2, convert_uint16},        {"u1", 1, convert_uint8},  {"b1", 1, convert_bool},
#if __SIZEOF_LONG_DOUBLE__ == 16
    {"f16", 16, convert_long_double},
#endif
};

typedef struct {
    yoke_scanner *scanner;
    yoke_npy_header header;
    const value_type *type;
    yoke_matrix matrix;
    char *bytes; /* the block as the file has it */
    int64_t first;
    int64_t count;
    _Atomic int64_t fault; /* the position of the first value that is not finite */
} reader;

static const value_type *find_type(const char *name) {
    for (size_t index = 0; index < YOKE_COUNT(types); index++) {
        if (strcmp(name, types[index].name) == 0)
            return &types[index];
    }
    return NULL;
}

static yoke_status refuse_type(const yoke_scanner *scanner, const char *name) {
    if (name[0] == 'c')
        return yoke_scanner_fail(scanner, 0, "complex matrices are not supported");
    const char *kind = name[0] == 'O' ? "Python objects" : "values";
    return yoke_scanner_fail(scanner, 0,
                             "the array holds %s of type %s, not real numbers; convert it with "
                             "astype(float)",
                             kind, yoke_quote((yoke_span){name, name + strlen(name)}).text);
}

static void swap_bytes(char *bytes, int64_t count, size_t size) {
    for (; count > 0; count--, bytes += size) {
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            char byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

static yoke_status convert_parts(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    reader *job = argument;
    int64_t start = begin * PART_VALUES;
    int64_t count = yoke_min(end * PART_VALUES, job->count) - start;
    char *bytes = job->bytes + (size_t)start * job->type->bytes;
    if (job->header.swapped)
        swap_bytes(bytes, count, job->type->bytes);
    int64_t finite = job->type->convert(bytes, count, job->matrix.data + job->first + start);
    if (finite < count)
        yoke_keep_least(&job->fault, job->first + start + finite);
    return YOKE_OK;
}

static yoke_status refuse_value(const reader *job) {
    int64_t inner = job->fault % job->matrix.leading + 1;
    int64_t outer = job->fault / job->matrix.leading + 1;
    bool by_rows = job->matrix.order == YOKE_ROW_MAJOR;
    const char *infinite =
        job->type->bytes > sizeof(double) ? "infinite or too large for a 64-bit float" : "infinite";
    return yoke_scanner_fail(job->scanner, 0,
                             "the value in row %" PRId64 ", column %" PRId64 " is %s",
                             by_rows ? outer : inner, by_rows ? inner : outer,
                             isnan(job->matrix.data[job->fault]) ? "NaN" : infinite);
}

static yoke_status read_block(reader *job) {
    size_t size = (size_t)job->count * job->type->bytes;
    size_t got = 0;
    YOKE_TRY(yoke_scanner_take(job->scanner, job->bytes, size, &got));
    if (got < size)
        return yoke_scanner_fail(
            job->scanner, 0,
            "the file is truncated: it ends after %" PRId64 " of its %" PRId64 " values",
            job->first + (int64_t)(got / job->type->bytes), job->matrix.rows * job->matrix.columns);
    YOKE_TRY(yoke_for_parts(job->scanner->context, "convert values",
                            yoke_divide_up(job->count, PART_VALUES), size, convert_parts, job));
    yoke_input_progress(&job->scanner->input);
    return job->fault == INT64_MAX ? YOKE_OK : refuse_value(job);
}

/* buffer is NULL if the values are as wide as doubles. */
static yoke_status read_values(reader *job, int64_t block_values, char *buffer) {
    int64_t total = job->matrix.rows * job->matrix.columns;
    for (; job->first < total; job->first += job->count) {
        job->count = yoke_min(block_values, total - job->first);
        job->bytes = buffer ? buffer : (char *)(job->matrix.data + job->first);
        YOKE_TRY(read_block(job));
    }
    /* Reading to the end also checks a gzip stream's checksum. */
    char extra = 0;
    size_t got = 0;
    YOKE_TRY(yoke_scanner_take(job->scanner, &extra, 1, &got));
    if (got > 0)
        return yoke_scanner_fail(job->scanner, 0,
                                 "more data follows the array; save one array to a file");
    return YOKE_OK;
}

yoke_status yoke_read_npy(yoke_scanner *scanner, yoke_matrix *out) {
    reader job = {.scanner = scanner, .fault = INT64_MAX};
    YOKE_TRY(yoke_npy_read_header(scanner, &job.header));
    job.type = find_type(job.header.type);
    if (!job.type)
        return refuse_type(scanner, job.header.type);
    YOKE_TRY(yoke_read_create_matrix(scanner, job.header.rows, job.header.columns, job.header.order,
                                     out));
    job.matrix = *out;
    int64_t parts = yoke_min(PARTS_A_THREAD * (int64_t)scanner->context->threads, MOST_PARTS);
    int64_t block_values = yoke_min(parts * PART_VALUES, out->rows * out->columns);
    void *buffer = NULL;
    if (job.type->bytes != sizeof(double))
        YOKE_TRY(yoke_scanner_blame(
            scanner, yoke_allocate(scanner->context, (double)block_values * (double)job.type->bytes,
                                   "its values", &buffer)));
    yoke_status status = read_values(&job, block_values, buffer);
    yoke_free(buffer);
    return status;
}
