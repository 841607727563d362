/* C -= A B in register tiles, for every precision.
 *
 * The operands are lines of words as wide as `real`. A word holds one or more entries of the
 * depth. A scaled format splits each line into chunks, each led by two words: a scale and, in B,
 * the accumulator's first value. The including file supplies:
 *
 *   TILE_VECTORS, TILE_COLUMNS   the tile's shape
 *   CHUNK_WORDS                  the most words in a chunk, or 0 for a format without scales
 *   accumulator                  the type of a vector of sums
 *   accumulate(sum, a, b)        the sum plus the products of two vectors of words
 *   finish(sum)                  the sum as real numbers */

enum { HEADER_WORDS = CHUNK_WORDS ? 2 : 0 };

/* Where the words are: A(i, k) is lane i % LANES at a + (i / LANES) a_down + k a_across. */
typedef struct {
    int64_t words;
    int64_t a_down, a_across;
    int64_t b_down, b_across;
} layout;

INLINE void multiply_chunk(const int vectors, layout at, const real *a, const real *b, real *c,
                           int64_t c_leading) {
    accumulator sums[TILE_COLUMNS][TILE_VECTORS];
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL
        for (int i = 0; i < vectors; i++)
            sums[j][i] = (accumulator)splat(CHUNK_WORDS ? b[j * at.b_across + 1] : 0);
    }

    const real *a_word = a + HEADER_WORDS * at.a_across;
    const real *b_word = b + HEADER_WORDS * at.b_down;
#pragma GCC unroll 2
    for (int64_t k = 0; k < at.words; k++, a_word += at.a_across, b_word += at.b_down) {
        vector left[TILE_VECTORS];
        UNROLL
        for (int i = 0; i < vectors; i++)
            left[i] = load(a_word + i * at.a_down);
        UNROLL
        for (int j = 0; j < TILE_COLUMNS; j++) {
            vector right = splat(b_word[j * at.b_across]);
            UNROLL
            for (int i = 0; i < vectors; i++)
                sums[j][i] = accumulate(sums[j][i], left[i], right);
        }
    }

    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL
        for (int i = 0; i < vectors; i++) {
            real *target = c + j * c_leading + (int64_t)i * LANES;
            vector sum = finish(sums[j][i]);
            if (CHUNK_WORDS)
                store(target, multiply_add(-(sum * load(a + i * at.a_down)),
                                           splat(b[j * at.b_across]), load(target)));
            else
                store(target, load(target) - sum);
        }
    }
}

INLINE void multiply_tile(const int vectors, const bool prefetch, layout at, const real *a,
                          const real *b, real *c, int64_t c_leading) {
    for (int j = 0; prefetch && j < TILE_COLUMNS; j++) {
        UNROLL
        for (int i = 0; i < vectors; i++)
            __builtin_prefetch(c + j * c_leading + (int64_t)i * LANES, 1);
    }
    for (int64_t left = at.words; left > 0; left -= at.words) {
        at.words = CHUNK_WORDS ? yoke_min(left, CHUNK_WORDS) : left;
        multiply_chunk(vectors, at, a, b, c, c_leading);
        a += (HEADER_WORDS + at.words) * at.a_across;
        b += (HEADER_WORDS + at.words) * at.b_down;
    }
}

/* A few columns of B stay in the first cache while A streams past from the second. */
INLINE void multiply_tiles(const yoke_product *job, layout at, const bool prefetch) {
    const int64_t c_leading = job->c_leading;
    for (int64_t j = 0; j < job->columns; j += TILE_COLUMNS) {
        const real *a = job->a;
        const real *b = (const real *)job->b + j * at.b_across;
        real *c = (real *)job->c + j * c_leading;
        int64_t vectors = job->rows / LANES;
        /* Two tiles of two vectors are faster than one of three and one of one. */
        for (; vectors >= TILE_VECTORS && (TILE_VECTORS != 3 || vectors != 4);
             vectors -= TILE_VECTORS) {
            multiply_tile(TILE_VECTORS, prefetch, at, a, b, c, c_leading);
            a += TILE_VECTORS * at.a_down;
            c += (int64_t)TILE_VECTORS * LANES;
        }
        for (; TILE_VECTORS > 2 && vectors >= 2; vectors -= 2) {
            multiply_tile(2, prefetch, at, a, b, c, c_leading);
            a += 2 * at.a_down;
            c += (int64_t)2 * LANES;
        }
        if (vectors == 1)
            multiply_tile(1, prefetch, at, a, b, c, c_leading);
    }
}

/* A product of packed operands, whose lines are line_words apart. */
INLINE void multiply_lines(const yoke_product *job, int64_t words, int64_t line_words) {
    layout at = {.words = words,
                 .a_down = line_words * LANES,
                 .a_across = LANES,
                 .b_down = 1,
                 .b_across = line_words};
    multiply_tiles(job, at, true);
}
