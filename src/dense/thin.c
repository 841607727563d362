/* A thin product is divided by the entries of y, so no two workers add to the same one. */
#include "base/numbers.h"
#include "dense/multiply.h"

/* Less than this takes no longer to read than to hand to another worker. */
#define SMALLEST_PIECE_BYTES (256 << 10)

/* More rows than this would push y out of the cache. */
#define LONGEST_PIECE 2048

/* Whole granules of either type. */
#define PIECE_STEP 16

static void *advance(const void *address, int64_t bytes) {
    return address ? (char *)address + bytes : NULL;
}

yoke_thin_product yoke_thin_block(const yoke_thin_product *product, int size, int64_t row,
                                  int64_t column, int64_t rows, int64_t columns) {
    int64_t x_bytes = (product->transposed ? row : column) * size;
    int64_t y_bytes = (product->transposed ? column : row) * size;
    yoke_thin_product block = *product;
    block.a = advance(block.a, (row + column * block.leading) * size);
    block.rows = rows;
    block.columns = columns;
    block.row_scale = advance(block.row_scale, row * size);
    block.column_scale = advance(block.column_scale, column * size);
    block.x = advance(block.x, x_bytes);
    block.y = advance(block.y, y_bytes);
    block.carry = advance(block.carry, y_bytes);
    block.magnitudes = advance(block.magnitudes, y_bytes);
    return block;
}

int64_t yoke_thin_grain(const yoke_engine *engine, const yoke_thin_product *product) {
    int64_t length = product->transposed ? product->columns : product->rows;
    int64_t bytes = product->rows * product->columns * engine->arithmetic->size;
    if (bytes < 2 * SMALLEST_PIECE_BYTES)
        return length;
    int64_t pieces = yoke_round_up(yoke_divide_up(length, LONGEST_PIECE), engine->threads);
    pieces = yoke_min(pieces, bytes / SMALLEST_PIECE_BYTES);
    return yoke_round_up(yoke_divide_up(length, pieces), PIECE_STEP);
}

static yoke_status multiply_piece(yoke_team team, int64_t begin, int64_t end, void *argument) {
    const yoke_thin_product *product = argument;
    const yoke_arithmetic *arithmetic = team.engine->arithmetic;
    yoke_thin_product piece =
        product->transposed
            ? yoke_thin_block(product, arithmetic->size, 0, begin, product->rows, end - begin)
            : yoke_thin_block(product, arithmetic->size, begin, 0, end - begin, product->columns);
    arithmetic->multiply_thin(&piece);
    return YOKE_OK;
}

yoke_status yoke_multiply_thin(yoke_team team, const yoke_thin_product *product) {
    int64_t length = product->transposed ? product->columns : product->rows;
    int64_t grain = yoke_thin_grain(team.engine, product);
    if (grain < length)
        return yoke_team_spread(team, "multiply vectors", length, grain, multiply_piece,
                                (void *)product);
    team.engine->arithmetic->multiply_thin(product);
    return YOKE_OK;
}
