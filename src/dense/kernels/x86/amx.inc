/* C -= A B in AMX's tiles. It takes the place of tile.inc, on the same lines of words.
 *
 * A tile is 16 rows of 16 words, and the sums are C transposed: a row of a tile is a granule of a
 * column. So a tile of A is one contiguous kilobyte, and a tile of B is one cache line from each
 * of 16 columns, which lets B be entered at any group of them.
 *
 * A block is 2 x 2 tiles of sums, fed by two tiles of each operand. Those two are neighbours in
 * the matrix, or the two planes of the same entries. A strip of B stays in the first cache while A
 * streams past from the second. The vector units scale one block's sums into C while the tile
 * unit works on the next.
 *
 * The including file supplies PLANES, accumulator, finish(sum), and TILE_DOT(sum, b, a). */

#include <stdalign.h>

#include "dense/kernels/x86/instructions.h"

enum {
    TILE_ROWS = 16,
    TILE_WORDS = TILE_ROWS * LANES,
    /* A chunk of a strip takes 32 KB of the first cache's 48. */
    CHUNK_WORDS = 256,
    /* Keeps the rows of B's tiles on cache lines, and out of one set of the cache. */
    HEADER_WORDS = LANES,
    BLOCK_GRANULES = 2 / PLANES,
    BLOCK_COLUMNS = 2 * TILE_ROWS / PLANES,
    STEP_WORDS = PLANES * LANES,
};

typedef struct {
    alignas(64) uint8_t palette;
    uint8_t start_row;
    uint8_t reserved[14];
    uint16_t row_bytes[16];
    uint8_t rows[16];
} tile_configuration;

/* With b and a from 0 to 1, tile 2 b + a holds sums, 4 + b is of B and 6 + a is of A. */
#define CONFIGURATION(first_columns, second_columns)                                               \
    {                                                                                              \
        .palette = 1, .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64},                               \
        .rows = {first_columns, first_columns,  second_columns, second_columns,                    \
                 first_columns, second_columns, TILE_ROWS,      TILE_ROWS},                        \
    }

/* For a last strip that ends in half a tile, which may be its second or its only one. */
static const tile_configuration whole_tiles = CONFIGURATION(16, 16);
static const tile_configuration half_second_tile = CONFIGURATION(16, 8);
static const tile_configuration half_tiles = CONFIGURATION(8, 8);

INLINE const tile_configuration *configuration_for(int columns) {
    if (columns % TILE_ROWS == 0)
        return &whole_tiles;
    return columns > TILE_ROWS ? &half_second_tile : &half_tiles;
}

/* A block's part of C, and the headers of its chunk of the operands. */
typedef struct {
    const float *a, *b;
    float *c;
    int granules, columns;
} block;

INLINE bool is_whole(const block *at) {
    return at->granules == BLOCK_GRANULES && at->columns == BLOCK_COLUMNS;
}

INLINE block as_whole(const block *at) {
    return (block){at->a, at->b, at->c, BLOCK_GRANULES, BLOCK_COLUMNS};
}

typedef struct {
    int64_t line_words, c_leading;
    block finished; /* whose sums have yet to reach C */
    accumulator (*sums)[2];
} pipeline;

/* Each plane counts 256 times the one before it. */
INLINE vector sum_of_planes(const pipeline *pipe, int granule, int column) {
    vector total = finish(pipe->sums[column][granule]);
    UNROLL
    for (int pair = 1; pair < PLANES * PLANES; pair++) {
        const int b = pair / PLANES;
        const int a = pair % PLANES;
        total = multiply_add(finish(pipe->sums[b * TILE_ROWS + column][a]),
                             splat((float)(1 << 8 * (a + b))), total);
    }
    return total;
}

INLINE void subtract_columns(const pipeline *pipe, int begin, int end) {
    const block *from = &pipe->finished;
    for (int j = begin; j < end && j < from->columns; j++) {
        const vector column_scale = splat(from->b[j * pipe->line_words]);
        UNROLL
        for (int i = 0; i < BLOCK_GRANULES; i++) {
            if (i >= from->granules)
                break;
            float *target = from->c + j * pipe->c_leading + (int64_t)i * LANES;
            vector sum = sum_of_planes(pipe, i, j) * load(from->a + i * pipe->line_words * LANES);
            store(target, multiply_add(-sum, column_scale, load(target)));
        }
    }
}

/* Into the second cache, since the first is full. */
INLINE void prefetch_columns(const block *at, int64_t leading, int begin, int end) {
    for (int j = begin; j < end && j < at->columns; j++) {
        UNROLL
        for (int i = 0; i < BLOCK_GRANULES; i++)
            __builtin_prefetch(at->c + j * leading + (int64_t)i * LANES, 0, 2);
    }
}

/* Tiles are not renamed, so each load comes just before its first use, and each store of the last
 * step just after the product that ends its sum. */
INLINE void multiply_step(const pipeline *pipe, const block *at, int64_t word, const bool last) {
    const bool second_a = PLANES == 2 || at->granules == 2;
    const bool second_b = PLANES == 2 || at->columns > TILE_ROWS;
    const float *a = at->a + (HEADER_WORDS + word) * LANES;
    const float *b = at->b + HEADER_WORDS + word;
    const int64_t b_stride = pipe->line_words * (int64_t)sizeof(float);
    TILE_LOAD(4, b, b_stride);
    TILE_STREAM(6, a, VECTOR_BYTES);
    TILE_DOT(0, 4, 6);
    if (last)
        TILE_STORE(0, &pipe->sums[0][0], sizeof *pipe->sums);
    if (second_a) {
        TILE_STREAM(7, a + (PLANES == 2 ? TILE_WORDS : pipe->line_words * LANES), VECTOR_BYTES);
        TILE_DOT(1, 4, 7);
        if (last)
            TILE_STORE(1, &pipe->sums[0][1], sizeof *pipe->sums);
    }
    if (!second_b)
        return;
    TILE_LOAD(5, b + (PLANES == 2 ? LANES : pipe->line_words * TILE_ROWS), b_stride);
    TILE_DOT(2, 5, 6);
    if (last)
        TILE_STORE(2, &pipe->sums[TILE_ROWS][0], sizeof *pipe->sums);
    if (second_a) {
        TILE_DOT(3, 5, 7);
        if (last)
            TILE_STORE(3, &pipe->sums[TILE_ROWS][1], sizeof *pipe->sums);
    }
}

/* Each step also takes a few columns of the finished block to C, and fetches a few of this one. */
INLINE void multiply_block(pipeline pipe, block at, int64_t words, int columns_a_step) {
    TILE_ZERO(0);
    TILE_ZERO(1);
    TILE_ZERO(2);
    TILE_ZERO(3);
    int column = 0;
    int64_t word = 0;
    for (; word + STEP_WORDS < words; word += STEP_WORDS, column += columns_a_step) {
        multiply_step(&pipe, &at, word, false);
        prefetch_columns(&at, pipe.c_leading, column, column + columns_a_step);
        subtract_columns(&pipe, column, column + columns_a_step);
    }
    prefetch_columns(&at, pipe.c_leading, column, BLOCK_COLUMNS);
    subtract_columns(&pipe, column, BLOCK_COLUMNS);
    multiply_step(&pipe, &at, word, true);
}

/* Not inlined, so that its loop has the registers. A whole block after a whole one is the usual
 * case, and with those sizes as constants it has no branches for edges. */
__attribute__((noinline)) static void multiply_any_block(const pipeline *pipe, const block *at,
                                                         int64_t words, int columns_a_step) {
    if (is_whole(at) && is_whole(&pipe->finished))
        multiply_block(
            (pipeline){pipe->line_words, pipe->c_leading, as_whole(&pipe->finished), pipe->sums},
            as_whole(at), words, columns_a_step);
    else
        multiply_block(*pipe, *at, words, columns_a_step);
}

/* One chunk of some columns, for all rows. */
INLINE void multiply_strip(pipeline *pipe, block at, int64_t rows, int64_t words) {
    const int steps_before_last = (int)yoke_max(words / STEP_WORDS - 1, 1);
    const int columns_a_step = (int)yoke_divide_up(BLOCK_COLUMNS, steps_before_last);
    for (int64_t left = rows / LANES; left > 0; left -= at.granules) {
        at.granules = (int)yoke_min(left, BLOCK_GRANULES);
        multiply_any_block(pipe, &at, words, columns_a_step);
        pipe->finished = at;
        at.a += at.granules * pipe->line_words * LANES;
        at.c += (int64_t)at.granules * LANES;
    }
}

/* The thread is left with the configuration that it came with, as oneDNN expects. Usually that is
 * none, so the kernel has no tiles to save at a switch of tasks, and the core may sleep deeply. */
INLINE void multiply_lines(const yoke_product *job, int64_t words, int64_t line_words) {
    accumulator sums[2 * TILE_ROWS][2];
    pipeline pipe = {.line_words = line_words, .c_leading = job->c_leading, .sums = sums};
    tile_configuration callers = {0};
    tiles_read_configuration(&callers);
    const tile_configuration *current = NULL;
    for (int64_t j = 0; j < job->columns; j += BLOCK_COLUMNS) {
        block at = {.a = job->a,
                    .b = (const float *)job->b + j * line_words,
                    .c = (float *)job->c + j * job->c_leading,
                    .columns = (int)yoke_min(BLOCK_COLUMNS, job->columns - j)};
        if (current != configuration_for(at.columns)) {
            current = configuration_for(at.columns);
            tiles_configure(current);
        }
        for (int64_t left = words; left > 0; left -= CHUNK_WORDS) {
            const int64_t chunk = yoke_min(left, CHUNK_WORDS);
            multiply_strip(&pipe, at, job->rows, chunk);
            at.a += (HEADER_WORDS + chunk) * LANES;
            at.b += HEADER_WORDS + chunk;
        }
    }
    subtract_columns(&pipe, 0, BLOCK_COLUMNS);
    if (callers.palette)
        tiles_configure(&callers);
    else
        tiles_release();
}
