/* Moving entries: conversion from FP64, transposition and row exchanges. */

/* As many reals as a vector holds doubles. */
typedef real narrowed __attribute__((vector_size(F64_LANES * sizeof(real))));

INLINE void store_narrowed(real *target, f64v value) {
    narrowed result = __builtin_convertvector(value, narrowed);
    memcpy(target, &result, sizeof result);
}

INLINE f64v load_widened(const real *source) {
    narrowed value;
    memcpy(&value, source, sizeof value);
    return __builtin_convertvector(value, f64v);
}

enum { CONVERTED_TOGETHER = 4, LONG_COLUMN_BYTES = 2048 };

INLINE f64v as_real_sizes(f64v value) {
    const f64v sizes = add_parts_f64(abs_f64(value));
    return PARTS == 1 ? sizes : (f64v)((i64v)sizes & (i64v){EACH_LANE_f64(IS_PART, 0)});
}

/* One vector of rows, of which `present` exist, in a few columns. */
INLINE void convert_rows(const yoke_conversion *job, int64_t i, int64_t first, const int width,
                         const bool plain, int present, const split_scale *scales,
                         f64v *column_sums) {
    f64v row_sum = {0};
    UNROLL
    for (int j = 0; j < width; j++) {
        const double *entries = job->source + i + (first + j) * job->source_leading;
        real *target = (real *)job->target + i + (first + j) * job->target_leading;
        f64v value = present == F64_LANES ? load_f64(entries) : load_part_f64(entries, present);

        __builtin_prefetch(entries + width * job->source_leading, 0, 2);
        __builtin_prefetch(target + width * job->target_leading, 1);
        if (!plain && job->row_scale)
            value = value * scales[j].before * load_f64(job->row_scale + i) * scales[j].after;
        row_sum += abs_f64(value);
        column_sums[j] += abs_f64(value);
        store_narrowed(target, !plain && job->absolute ? as_real_sizes(value) : value);
    }
    if (job->row_sums)
        store_f64(job->row_sums + i, load_f64(job->row_sums + i) + add_parts_f64(row_sum));
}

INLINE void convert_columns(const yoke_conversion *job, int64_t first, const int width,
                            const bool plain) {
    f64v column_sums[CONVERTED_TOGETHER] = {0};
    split_scale scales[CONVERTED_TOGETHER];
    UNROLL
    for (int j = 0; j < width; j++)
        scales[j] = scale_of_column(job->column_scale, first + j);
    int64_t i = 0;
    for (; i + F64_LANES <= job->rows; i += F64_LANES)
        convert_rows(job, i, first, width, plain, F64_LANES, scales, column_sums);
    if (i < job->rows) {
        convert_rows(job, i, first, width, plain, (int)(job->rows - i), scales, column_sums);
        i += F64_LANES;
    }
    UNROLL
    for (int j = 0; j < width; j++) {
        real *target = (real *)job->target + (first + j) * job->target_leading;
        for (int64_t padding = i; padding % (PARTS * GRANULE) != 0; padding += F64_LANES)
            store_narrowed(target + padding, (f64v){0});
        for (int part = 0; job->column_sums && part < PARTS; part++)
            job->column_sums[PARTS * (first + j) + part] += sum_lanes_f64(column_sums[j]);
    }
}

static void convert(const yoke_conversion *conversion) {
    /* A copy, which the stores cannot be thought to change, with a row for each part. */
    yoke_conversion job = *conversion;
    job.rows *= PARTS;
    job.source_leading *= PARTS;
    job.target_leading *= PARTS;
    int64_t j = 0;
    for (; j + CONVERTED_TOGETHER <= job.columns; j += CONVERTED_TOGETHER) {
        if (job.row_scale || job.absolute)
            convert_columns(&job, j, CONVERTED_TOGETHER, false);
        else
            convert_columns(&job, j, CONVERTED_TOGETHER, true);
    }
    for (; j < job.columns; j++)
        convert_columns(&job, j, 1, false);
}

/* ZIP(a, b, first) interleaves the entries in the halves of a and b that start at lane first. */
#define ZIPPED(lane, first)                                                                        \
    ((lane) / PARTS % 2 * LANES + (first) + (lane) / PARTS / 2 * PARTS + (lane) % PARTS)
#define ZIP(a, b, first) PICK(a, b, vector_bits, EACH_LANE(ZIPPED, first))

/* A perfect shuffle rotates the bits of an entry's index; log2(ENTRIES) of them swap its halves. */
INLINE void transpose_square(vector square[ENTRIES]) {
    UNROLL
    for (int round = 0; round < __builtin_ctz(ENTRIES); round++) {
        vector zipped[ENTRIES];
        UNROLL
        for (int64_t i = 0; i < ENTRIES / 2; i++) {
            zipped[2 * i] = ZIP(square[i], square[i + ENTRIES / 2], 0);
            zipped[2 * i + 1] = ZIP(square[i], square[i + ENTRIES / 2], LANES / 2);
        }
        UNROLL
        for (int i = 0; i < ENTRIES; i++)
            square[i] = zipped[i];
    }
}

static void transpose(const void *source, int64_t source_leading, int64_t rows, int64_t columns,
                      void *target, int64_t target_leading) {
    for (int64_t j = 0; j < columns; j += ENTRIES) {
        for (int64_t i = 0; i < rows; i += ENTRIES) {
            const real *corner = (const real *)source + PARTS * (i + j * source_leading);
            vector square[ENTRIES];
            UNROLL
            for (int k = 0; k < ENTRIES; k++) {
                const int64_t column = PARTS * k * source_leading;
                if (j + k >= columns)
                    square[k] = (vector){0};
                else if (rows - i < ENTRIES)
                    square[k] = load_part(corner + column, (int)(PARTS * (rows - i)));
                else
                    square[k] = load(corner + column);
            }
            transpose_square(square);
            UNROLL
            for (int k = 0; k < ENTRIES; k++)
                store((real *)target + PARTS * (j + (i + k) * target_leading),
                      conjugate(square[k]));
        }
    }
}

/* As integers, of which some CPUs store two a cycle but only one float. */
INLINE void exchange_pair(entry_bits *column, int64_t one, int64_t other) {
    entry_bits first;
    entry_bits second;
    memcpy(&first, column + one, sizeof first);
    memcpy(&second, column + other, sizeof second);
    memcpy(column + one, &second, sizeof second);
    memcpy(column + other, &first, sizeof first);
}

/* With `ahead`, fetch what the next group of columns will need from memory. */
INLINE void exchange_in_group(entry_bits *a, int64_t leading, const int width,
                              const int32_t *pivots, int64_t begin, int64_t end, const bool ahead) {
    entry_bits *columns[YOKE_COLUMN_GROUP];
    UNROLL
    for (int j = 0; j < width; j++) {
        columns[j] = a + j * leading;
        /* Hidden from the compiler, which would compute each address from the one before. */
        __asm__("" : "+r"(columns[j]));
    }
    for (int64_t i = begin; i < end; i++) {
        int64_t pivot = pivots[i];
        UNROLL
        for (int j = 0; j < width; j++) {
            if (ahead)
                __builtin_prefetch(columns[j] + (pivot + width * leading), 0, 2);
            exchange_pair(columns[j], i, pivot);
        }
    }
}

static void exchange_rows(void *a, int64_t leading, int64_t columns, const int32_t *pivots,
                          int64_t begin, int64_t end, bool reverse) {
    while (begin < end && pivots[begin] == begin)
        begin++;
    int64_t j = 0;
    for (; !reverse && j + YOKE_COLUMN_GROUP <= columns; j += YOKE_COLUMN_GROUP) {
        entry_bits *group = (entry_bits *)a + j * leading;
        if (leading * (int64_t)sizeof(entry_bits) < LONG_COLUMN_BYTES) {
            exchange_in_group(group, leading, YOKE_COLUMN_GROUP, pivots, begin, end, false);
            continue;
        }
        for (int64_t half = 0; half < YOKE_COLUMN_GROUP; half += 4)
            exchange_in_group(group + half * leading, leading, 4, pivots, begin, end, true);
    }
    for (; j < columns; j++) {
        for (int64_t step = begin; step < end; step++) {
            int64_t i = reverse ? begin + end - 1 - step : step;
            exchange_pair((entry_bits *)a + j * leading, i, pivots[i]);
        }
    }
}
