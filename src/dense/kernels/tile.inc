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
 *   finish(sum)                  the sum as real numbers
 *
 * On Arm, arm/steps.inc takes the place of accumulate(), and weaves a tile's columns of B. */

enum { HEADER_WORDS = CHUNK_WORDS ? 2 : 0 };

/* Where the words are: A(i, k) is lane i % LANES at a + (i / LANES) a_down + k a_across. */
typedef struct {
    int64_t a_down, a_across;
    int64_t b_down, b_across;
    int64_t c_across;
} layout;

typedef accumulator tile_sums[3][TILE_COLUMNS];

#if defined(YOKE_VECTOR_NEON)
#include "dense/kernels/arm/steps.inc"
#else
/* How far apart the words of a packed column of B are. */
enum { RIGHT_DOWN = 1 };

INLINE void add_products(const int vectors, const bool packed, const layout at, int64_t words,
                         const real *a, const real *b, tile_sums sums) {
    (void)packed;
#pragma GCC unroll 4
    for (int64_t k = 0; k < (words & -4); k++, a += at.a_across, b += at.b_down) {
        vector left[3];
        UNROLL
        for (int i = 0; i < vectors; i++)
            left[i] = load(a + i * at.a_down);
        UNROLL
        for (int j = 0; j < TILE_COLUMNS; j++) {
            vector right = splat(b[j * at.b_across]);
            UNROLL
            for (int i = 0; i < vectors; i++)
                sums[i][j] = accumulate(sums[i][j], left[i], right);
        }
    }
}
#endif

INLINE void multiply_chunk(const int vectors, const bool packed, const layout at, int64_t words,
                           const real *a, const real *b, real *c) {
    /* Woven formats have no offset, so their sums start at zero. */
    const bool has_start = CHUNK_WORDS != 0 && RIGHT_DOWN == 1;
    tile_sums sums;
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL
        for (int i = 0; i < vectors; i++)
            sums[i][j] = (accumulator)splat(has_start ? b[j * at.b_across + 1] : 0);
    }

    add_products(vectors, packed, at, words, a + HEADER_WORDS * at.a_across,
                 b + HEADER_WORDS * at.b_down, sums);

    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL
        for (int i = 0; i < vectors; i++) {
            real *target = c + j * at.c_across + (int64_t)i * LANES;
            vector sum = finish(sums[i][j]);
            if (CHUNK_WORDS)
                store(target, multiply_add(-(sum * load(a + i * at.a_down)),
                                           splat(b[j * at.b_across]), load(target)));
            else
                store(target, load(target) - sum);
        }
    }
}

INLINE void multiply_chunks(const int vectors, const bool packed, layout at, int64_t words,
                            const real *a, const real *b, real *c) {
    /* As constants, these cost the inner loop nothing. */
    at.a_across = packed ? LANES : at.a_across;
    at.b_down = packed ? RIGHT_DOWN : at.b_down;
    at.b_across = packed && RIGHT_DOWN > 1 ? 1 : at.b_across;
    for (int64_t chunk = 0; words > 0; words -= chunk) {
        chunk = CHUNK_WORDS ? yoke_min(words, CHUNK_WORDS) : words;
        multiply_chunk(vectors, packed, at, chunk, a, b, c);
        a += (HEADER_WORDS + chunk) * at.a_across;
        b += (HEADER_WORDS + chunk) * at.b_down;
    }
}

typedef void (*tile_function)(const layout *at, int64_t words, const real *a, const real *b,
                              real *c);

/* Each height is a function of its own: inlined into the loops below, gcc spills the sums. */
#define DEFINE_TILE(name, vectors, packed)                                                         \
    static void name(const layout *at, int64_t words, const real *a, const real *b, real *c) {     \
        multiply_chunks(vectors, packed, *at, words, a, b, c);                                     \
    }
#define DEFINE_TILES(name, packed)                                                                 \
    DEFINE_TILE(name##_1, 1, packed)                                                               \
    DEFINE_TILE(name##_2, 2, packed)                                                               \
    DEFINE_TILE(name##_3, TILE_VECTORS, packed)                                                    \
    static const tile_function name[] = {name##_1, name##_2, name##_3}

DEFINE_TILES(packed_tiles, true);

INLINE void prefetch_tile(const real *c, int64_t leading) {
    UNROLL
    for (int j = 0; j < TILE_COLUMNS; j++) {
        UNROLL
        for (int64_t byte = 0; byte < (int64_t)TILE_VECTORS * VECTOR_BYTES;
             byte += YOKE_GRANULE_BYTES)
            __builtin_prefetch((const char *)(c + j * leading) + byte, 1);
    }
}

/* A few columns of B stay in the first cache while A streams past from the second. */
INLINE void multiply_tiles(const yoke_product *job, const layout *at, int64_t words,
                           const tile_function *tiles) {
    for (int64_t j = 0; j < job->columns; j += TILE_COLUMNS) {
        const real *a = job->a;
        const real *b = (const real *)job->b + j * at->b_across;
        real *c = (real *)job->c + j * at->c_across;
        for (int64_t left = job->rows / LANES, vectors; left > 0; left -= vectors) {
            /* Two tiles of two vectors are faster than one of three and one of one. */
            vectors = left == 4 ? 2 : yoke_min(left, TILE_VECTORS);
            if (tiles == packed_tiles)
                prefetch_tile(c, at->c_across);
            tiles[vectors - 1](at, words, a, b, c);
            a += vectors * at->a_down;
            c += vectors * LANES;
        }
    }
}

/* A product of packed operands, whose lines are line_words apart. */
INLINE void multiply_lines(const yoke_product *job, int64_t words, int64_t line_words) {
    layout at = {.a_down = line_words * LANES,
                 .a_across = LANES,
                 .b_down = RIGHT_DOWN,
                 .b_across = line_words,
                 .c_across = job->c_leading};
    multiply_tiles(job, &at, words, packed_tiles);
}
