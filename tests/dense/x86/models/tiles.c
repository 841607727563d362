#include "dense/x86/models/tiles.h"

#include "dense/x86/models/arithmetic.h"
#include "dense/x86/models/cpu.h"

enum { TILES = 8, ROWS = 16, WORDS = 16, CONFIGURATION_BYTES = 64 };

/* Places in a configuration. */
enum { PALETTE = 0, START_ROW = 1, ROW_BYTES = 16, ROW_COUNTS = 48 };

typedef uint32_t tile_row[WORDS];

static _Thread_local uint8_t settings[CONFIGURATION_BYTES];
static _Thread_local tile_row tiles[TILES][ROWS];

static int row_bytes(const uint8_t *configuration, int tile) {
    return configuration[ROW_BYTES + 2 * tile] + 256 * configuration[ROW_BYTES + 2 * tile + 1];
}

static int rows_of(int tile) {
    return settings[ROW_COUNTS + tile];
}

static int words_of(int tile) {
    return row_bytes(settings, tile) / 4;
}

static void check_configuration(const uint8_t *bytes) {
    model_require(bytes[PALETTE] == 1, "an unknown palette");
    for (int i = START_ROW + 1; i < CONFIGURATION_BYTES; i++) {
        const bool used = (i >= ROW_BYTES && i < ROW_BYTES + 2 * TILES) ||
                          (i >= ROW_COUNTS && i < ROW_COUNTS + TILES);
        model_require(used || bytes[i] == 0, "a reserved byte is set");
    }
    for (int tile = 0; tile < TILES; tile++) {
        const int rows = bytes[ROW_COUNTS + tile];
        model_require(row_bytes(bytes, tile) <= 4 * WORDS && rows <= ROWS, "a tile is too large");
        model_require((rows == 0) == (row_bytes(bytes, tile) == 0), "a tile has only one size");
    }
}

void model_tilerelease(void) {
    model_require_feature(YOKE_CPU_AMX);
    model_cpu.configured_threads -= settings[PALETTE];
    memset(settings, 0, sizeof settings);
    memset(tiles, 0, sizeof tiles);
}

void model_ldtilecfg(const void *configuration) {
    const uint8_t *bytes = configuration;
    if (bytes[PALETTE] != 0)
        check_configuration(bytes);
    model_tilerelease();
    if (bytes[PALETTE] != 0)
        memcpy(settings, bytes, sizeof settings);
    model_cpu.configured_threads += settings[PALETTE];
}

void model_sttilecfg(void *configuration) {
    model_require_feature(YOKE_CPU_AMX);
    memcpy(configuration, settings, sizeof settings);
}

static void check_named(int tile) {
    model_require(settings[PALETTE] != 0, "no configuration");
    model_require(tile >= 0 && tile < TILES && rows_of(tile) > 0, "a tile is not configured");
    model_require(model_cpu.amx_granted, "no permission from Linux");
}

static void check_usable(int tile) {
    check_named(tile);
    model_require(row_bytes(settings, tile) % 4 == 0, "a row is not whole words");
}

/* Where a load or a store resumes after an interrupt. */
static int take_start_row(int tile) {
    check_usable(tile);
    const int start = settings[START_ROW];
    model_require(start < rows_of(tile), "the starting row is past the tile");
    settings[START_ROW] = 0;
    return start;
}

void model_tilezero(int tile) {
    check_named(tile);
    memset(tiles[tile], 0, sizeof tiles[tile]);
    settings[START_ROW] = 0;
}

void model_tileloadd(int tile, const void *address, int64_t stride) {
    for (int row = take_start_row(tile); row < rows_of(tile); row++)
        memcpy(tiles[tile][row], (const char *)address + row * stride, 4 * (size_t)words_of(tile));
}

void model_tilestored(int tile, void *address, int64_t stride) {
    for (int row = take_start_row(tile); row < rows_of(tile); row++)
        memcpy((char *)address + row * stride, tiles[tile][row], 4 * (size_t)words_of(tile));
}

/* Words beyond a tile's size are always zero, so these take whole rows. */
static void dot_of_bytes(uint32_t *restrict sum, const uint32_t *x, tile_row *y, int depth) {
    for (int k = 0; k < depth; k++)
        for (int place = 0; place < 4; place++)
            for (int n = 0; n < WORDS; n++)
                sum[n] += (uint32_t)(signed_byte(x[k], place) * signed_byte(y[k][n], place));
}

static float half_of(model_format format, uint32_t word, int place) {
    return format == MODEL_BF16 ? bf16_half(word, place) : fp16_half(word, place);
}

/* The low and the high halves have running sums of their own, which meet at the end. */
static void dot_of_halves(model_format format, int sum, int x, int y) {
    float right[ROWS][2][WORDS];
    for (int k = 0; k < rows_of(y); k++)
        for (int place = 0; place < 2; place++)
            for (int n = 0; n < WORDS; n++)
                right[k][place][n] = half_of(format, tiles[y][k][n], place);
    for (int m = 0; m < rows_of(sum); m++) {
        float parts[2][WORDS] = {{0}};
        for (int k = 0; k < rows_of(y); k++) {
            for (int place = 0; place < 2; place++) {
                const float left = half_of(format, tiles[x][m][k], place);
                for (int n = 0; n < WORDS; n++)
                    parts[place][n] = flushed(fmaf(left, right[k][place][n], parts[place][n]));
            }
        }
        uint32_t *row = tiles[sum][m];
        for (int n = 0; n < words_of(sum); n++)
            row[n] =
                bits_of(flushed(flushed(float_of(row[n])) + flushed(parts[0][n] + parts[1][n])));
    }
}

void model_tile_dot(model_format format, int sum, int x, int y) {
    model_require_feature(format == MODEL_FP16 ? YOKE_CPU_AMX_FP16 : YOKE_CPU_AMX);
    model_require(sum != x && sum != y && x != y, "a tile is named twice");
    check_usable(sum);
    check_usable(x);
    check_usable(y);
    model_require(rows_of(sum) == rows_of(x) && words_of(sum) == words_of(y) &&
                      words_of(x) == rows_of(y),
                  "the tiles' shapes do not match");
    if (format == MODEL_I8) {
        for (int m = 0; m < rows_of(sum); m++)
            dot_of_bytes(tiles[sum][m], tiles[x][m], tiles[y], rows_of(y));
    } else {
        dot_of_halves(format, sum, x, y);
    }
    settings[START_ROW] = 0;
}
