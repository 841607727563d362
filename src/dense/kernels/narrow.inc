/* Packing FP32 operands into a narrower format, and the update kernel that results.
 *
 * Each chunk of each row of A, and of each column of B, gets its own scale. A 32-bit word holds
 * PER_WORD entries that lie LANES apart in the depth, so that packing either operand takes only
 * lane-wise steps. The including file includes tile.inc first, and supplies:
 *
 *   PER_WORD, SPEED, UNIT
 *   PLANES                                    optional: an entry is this many digits, and the LANES
 *                                             words of each digit come together, lowest first
 *   SUM_BITS                                  the width of a sum
 *   LEFT_OFFSET                               what encode() adds to an entry of A
 *   scale_for(largest, norm, depth, left)     the factor that fits a chunk to the format
 *   encode(value, left)                       the bits of a scaled entry, in the low end of a lane
 */

#ifndef PLANES
#define PLANES 1
#endif

/* Sums of 16 bits come two to a lane, each over half of a word's entries. */
enum { SUMS = 32 / SUM_BITS, SLOTS_PER_SUM = PER_WORD / SUMS };

enum {
    GROUP = PER_WORD * LANES,
    CHUNK_DEPTH = PER_WORD * CHUNK_WORDS / PLANES,
    ENTRY_BITS = 32 / PER_WORD
};

INLINE int64_t words_for(int64_t depth) {
    return yoke_divide_up(depth, GROUP) * PLANES * LANES;
}

INLINE int64_t line_words(int64_t depth) {
    return words_for(depth) + HEADER_WORDS * yoke_divide_up(depth, CHUNK_DEPTH);
}

static int64_t line_bytes(const yoke_update_kernel *self, int64_t depth) {
    (void)self;
    return line_words(depth) * (int64_t)sizeof(float);
}

/* Which of a lane's sums entry k of the depth goes to, and the most entries that one gets. */
INLINE int sum_of(int64_t k) {
    return (int)((uint64_t)k / ((uint64_t)LANES * SLOTS_PER_SUM) % SUMS);
}

INLINE int64_t longest_sum(int64_t depth) {
    return yoke_min(depth, words_for(depth) * SLOTS_PER_SUM);
}

/* Where the squares may have left FP32's range, the norm is bounded from the largest entry.
 * Chunks that are zero, or too small to scale, get scale 0. */
INLINE vector safe_scale(vector largest, vector squares, int64_t depth, bool left) {
    vector_bits in_range = (largest > 0x1p-50F) & (largest < 0x1p50F);
    vector norm = choose(in_range, sqrt_f32(squares), largest * sqrtf((float)depth));
    return keep(largest > 0x1p-100F, scale_for(largest, norm, depth, left));
}

INLINE vector inverse_or_zero(vector scale) {
    return keep(scale != 0, 1 / scale);
}

/* One word a lane, from the entries at source, source + step and so on, of which `present` exist.
 * Adds the entries as encoded, taken as signed integers, to the totals of their sums. */
INLINE vector pack_word(const float *source, int64_t step, int64_t present, vector scale, bool left,
                        int plane, i32v totals[SUMS]) {
    u32v word = {0};
    UNROLL
    for (int slot = 0; slot < PER_WORD; slot++) {
        vector value = slot < present ? load(source + slot * step) : (vector){0};
        u32v high = encode(value * scale, left) >> (plane * ENTRY_BITS) << (32 - ENTRY_BITS);
        word |= high >> (32 - ENTRY_BITS * (slot + 1));
        if (LEFT_OFFSET)
            totals[slot / SLOTS_PER_SUM] += (i32v)high >> (32 - ENTRY_BITS);
    }
    return (vector)word;
}

INLINE void pack_left_chunk(const float *a, int64_t leading, int64_t depth, float *packed) {
    vector largest = {0};
    vector squares[SUMS][2] = {0};
    for (int64_t k = 0; k < depth; k += 2) {
        UNROLL
        for (int odd = 0; odd < 2; odd++) {
            vector value = load(a + (k + odd) * leading);
            vector *sum = &squares[sum_of(k)][odd];
            __builtin_prefetch(a + (k + odd) * leading + 32, 0, 2);
            largest = larger(largest, magnitude(value));
            *sum = multiply_add(value, value, *sum);
        }
    }
    vector longest =
        larger(squares[0][0] + squares[0][1], squares[SUMS - 1][0] + squares[SUMS - 1][1]);
    vector scale = safe_scale(largest, longest, longest_sum(depth), true);
    store(packed, inverse_or_zero(scale));
    packed += (int64_t)HEADER_WORDS * LANES;
    i32v unused[SUMS] = {0};
    for (int64_t group = 0; group < depth; group += GROUP) {
        int64_t present = (depth - group) / LANES;
        UNROLL
        for (int plane = 0; plane < PLANES; plane++)
            for (int64_t k = group; k < group + LANES; k++, packed += LANES)
                store(packed, pack_word(a + k * leading, LANES * leading, present, scale, true,
                                        plane, unused));
    }
#if defined(WOVEN)
    arrange(packed - words_for(depth) * LANES, words_for(depth), 1);
#endif
}

static void pack_left(const yoke_update_kernel *self, const void *a, int64_t leading, int64_t rows,
                      int64_t depth, void *packed) {
    (void)self;
    for (int64_t k = 0; k < depth; k += CHUNK_DEPTH)
        for (int64_t i = 0; i < rows; i += LANES)
            pack_left_chunk((const float *)a + i + k * leading, leading,
                            yoke_min(CHUNK_DEPTH, depth - k),
                            (float *)packed + i * line_words(depth) + line_words(k) * LANES);
}

INLINE void pack_right_chunk(const float *b, int64_t depth, float *packed) {
    vector largest = {0};
    vector squares[SUMS] = {0};
    for (int64_t k = 0; k < depth; k += LANES) {
        vector value = load(b + k);
        largest = larger(largest, magnitude(value));
        squares[sum_of(k)] = multiply_add(value, value, squares[sum_of(k)]);
    }
    vector longest = larger(splat(sum_lanes(squares[0])), splat(sum_lanes(squares[SUMS - 1])));
    vector scale = safe_scale(splat(largest_lane(largest)), longest, longest_sum(depth), false);
    i32v totals[SUMS] = {0};
    for (int64_t k = 0; k < depth; k += GROUP) {
        UNROLL
        for (int plane = 0; plane < PLANES; plane++)
            store(packed + HEADER_WORDS + k / PER_WORD * PLANES + (int64_t)plane * LANES,
                  pack_word(b + k, LANES, (depth - k) / LANES, scale, false, plane, totals));
    }
    packed[0] = inverse_or_zero(scale)[0];
    /* Each sum starts at minus what the offset of A will add to it. */
    uint32_t start = 0;
    for (int sum = 0; LEFT_OFFSET != 0 && sum < SUMS; sum++) {
        int32_t excess =
            LEFT_OFFSET * (int32_t)sum_lanes(__builtin_convertvector(totals[sum], f32v));
        start |= ((uint32_t)-excess & UINT32_MAX >> (32 - SUM_BITS)) << (sum * SUM_BITS);
    }
    memcpy(packed + 1, &start, sizeof start);
}

#if defined(WOVEN)
enum { PACKED_TOGETHER = TILE_COLUMNS };

INLINE void pack_right_together(const float *b, int64_t leading, int64_t depth, float *packed) {
    float apart[TILE_COLUMNS][HEADER_WORDS + CHUNK_WORDS];
    for (int64_t j = 0; j < TILE_COLUMNS; j++) {
        pack_right_chunk(b + j * leading, depth, apart[j]);
        packed[j] = apart[j][0];
    }
    weave((const float *)apart + HEADER_WORDS, HEADER_WORDS + CHUNK_WORDS, words_for(depth),
          packed + (int64_t)HEADER_WORDS * TILE_COLUMNS);
}
#else
enum { PACKED_TOGETHER = 1 };
#define pack_right_together(b, leading, depth, packed) pack_right_chunk(b, depth, packed)
#endif

static void pack_right(const yoke_update_kernel *self, const void *b, int64_t leading,
                       int64_t depth, int64_t columns, void *packed) {
    (void)self;
    for (int64_t j = 0; j < columns; j += PACKED_TOGETHER)
        for (int64_t k = 0; k < depth; k += CHUNK_DEPTH)
            pack_right_together(
                (const float *)b + k + j * leading, leading, yoke_min(CHUNK_DEPTH, depth - k),
                (float *)packed + j * line_words(depth) + line_words(k) * PACKED_TOGETHER);
}

static void multiply(const yoke_update_kernel *self, const yoke_product *job) {
    (void)self;
    multiply_lines(job, words_for(job->depth), line_words(job->depth));
}

const yoke_update_kernel YOKE_KERNEL = {
    .speed = SPEED,
    .unit = UNIT,
    .line_bytes = line_bytes,
    .pack_left = pack_left,
    .pack_right = pack_right,
    .multiply = multiply,
};
