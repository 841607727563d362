/* An accelerator's steps. Large products, and with a vendor's library the leaves too, go to the
 * back end; the rest are the kernels of factor.cl. A packed operand is its lines one after another,
 * which is the layout that tensor cores read fastest. Packing makes a complex product a real one,
 * so tensor cores take those too. */
#include "dense/device/engine.h"

#include <math.h>

#include "base/context.h"
#include "base/numbers.h"
#include "dense/device/programs.h"
#include "dense/power.h"
#include "dense/steps.h"
#include "device/blas.h"

/* As in factor.cl. */
enum { LEAF = 16, TILE = 32, LARGEST_ORDER = 512, CHUNK = 1024, COLUMNS_A_GROUP = 8 };

/* A library's routines take this much at once. Above it the recursion reaches the tensor cores. */
enum { LIBRARY_LEAF = 256 };

enum { MOST_THIN_COLUMNS = 8, MOST_SOLVED_VECTORS = 32, MOST_EXCHANGES_IN_TURN = 32 };

/* A shallower product is bound by memory, so packing it gains nothing. */
#define NARROW_DEPTH 128

#define ALIGNMENT 256
#define CHUNK_BYTES (4 * CHUNK * (int64_t)sizeof(int32_t))

static int64_t groups_for(int64_t items) {
    return yoke_divide_up(items, YOKE_DENSE_GROUP);
}

static int parts_of(yoke_team team) {
    return team.engine->arithmetic->parts;
}

static bool is_complex(yoke_team team) {
    return parts_of(team) == 2;
}

static bool has_library(yoke_team team) {
    yoke_device *device = yoke_device_engine_of(team)->stream->device;
    return device->backend->factors && device->backend->factors(device);
}

static yoke_status launch(yoke_team team, yoke_dense_kernel kernel, const yoke_argument *arguments,
                          int count) {
    const yoke_device_engine *engine = yoke_device_engine_of(team);
    if (!kernel.program)
        kernel.program = yoke_factor_program(engine->narrow, is_complex(team));
    return yoke_dense_launch(engine->stream, kernel, arguments, count);
}

static double bytes_of(yoke_team team, int64_t rows, int64_t columns) {
    return (double)rows * (double)columns * team.engine->arithmetic->size;
}

yoke_status yoke_device_copy_block(yoke_team team, yoke_view source, int64_t rows, int64_t columns,
                                   void *target) {
    const yoke_argument arguments[] = {yoke_address(source.data), yoke_int64(source.leading),
                                       yoke_int64(rows), yoke_int64(columns), yoke_address(target)};
    yoke_dense_kernel kernel = {.kernel = "copy_block",
                                .groups = {groups_for(rows * columns)},
                                .bytes = 2 * bytes_of(team, rows, columns)};
    return launch(team, kernel, arguments, YOKE_COUNT(arguments));
}

/* The type of the operands in a product of this depth. */
static yoke_type operand_type(yoke_team team, int64_t depth) {
    const yoke_device_engine *engine = yoke_device_engine_of(team);
    return yoke_engine_kernel(team.engine, depth) == team.engine->exact ? engine->stored
                                                                        : engine->narrow;
}

/* Pack the rows of a left operand, or given as a transposed view, the columns of a right one. */
static yoke_status pack(yoke_team team, yoke_view a, int64_t rows, int64_t depth, float scale,
                        char *packed) {
    const yoke_type type = operand_type(team, depth);
    const int parts = parts_of(team);
    const int64_t lines = a.transposed ? rows : parts * rows;
    yoke_argument arguments[6] = {yoke_address(a.data), yoke_int64(parts * a.leading),
                                  yoke_int64(lines)};
    int count = a.transposed ? 2 : 3;
    arguments[count++] = yoke_int32((int32_t)(parts * depth));
    arguments[count++] = yoke_float(type == YOKE_TYPE_FP16 ? scale : 1);
    arguments[count++] = yoke_address(packed);
    const int64_t written = lines * yoke_packed_line_bytes(team.engine, depth) / parts;
    yoke_dense_kernel kernel = {.program = yoke_factor_program(type, is_complex(team)),
                                .kernel = a.transposed ? "pack_columns" : "pack_rows",
                                .groups = {a.transposed ? lines : yoke_divide_up(lines, TILE),
                                           a.transposed ? 1 : yoke_divide_up(parts * depth, TILE)},
                                .bytes = bytes_of(team, rows, depth) + (double)written};
    return launch(team, kernel, arguments, count);
}

static yoke_status pack_left(yoke_team team, yoke_view a, int64_t rows, int64_t depth,
                             char *packed) {
    return pack(team, a, rows, depth, yoke_device_engine_of(team)->left_scale, packed);
}

static yoke_status multiply_thin(yoke_team team, const yoke_update *update, yoke_shape shape) {
    const yoke_device_engine *engine = yoke_device_engine_of(team);
    const yoke_device_product job = {.program = yoke_thin_program(engine->stored, is_complex(team)),
                                     .type = engine->stored,
                                     .is_complex = is_complex(team),
                                     .product = yoke_thin_update(update),
                                     .shape = shape};
    return yoke_launch_product(engine->stream, &job);
}

/* Put narrow copies of the operands, from the scratch if need be, in their place. */
static yoke_status narrow_operands(yoke_team team, const yoke_update *update, yoke_gemm *job) {
    const yoke_device_engine *engine = yoke_device_engine_of(team);
    char *scratch = yoke_stream_scratch(engine->stream);
    if (!update->packed_a) {
        YOKE_TRY(pack_left(team, update->a, update->rows, update->depth, scratch));
        job->a = scratch;
        scratch += yoke_round_up(update->rows * yoke_packed_line_bytes(team.engine, update->depth),
                                 ALIGNMENT);
    }
    job->b = update->lower ? job->a : scratch;
    if (job->operands == YOKE_TYPE_FP16)
        job->alpha /= (double)engine->left_scale * engine->right_scale;
    return update->lower ? YOKE_OK
                         : pack(team, yoke_view_transposed(update->b), update->columns,
                                update->depth, engine->right_scale, scratch);
}

/* Make the job the real product of a packed A. If B is A's transpose, its columns are the first
 * line of each of A's rows. */
static void read_as_packed(yoke_gemm *job, int parts, bool packed_b, bool b_is_a) {
    job->is_complex = false;
    job->rows *= parts;
    job->depth *= parts;
    job->c_leading *= parts;
    job->a_transposed = true;
    job->a_leading = job->depth;
    job->b_transposed = false;
    job->b_leading = b_is_a ? parts * job->depth : packed_b ? job->depth : parts * job->b_leading;
}

/* In a lower update, B is the transpose of A's first rows. */
static yoke_status multiply(yoke_team team, const yoke_update *update) {
    const yoke_device_engine *engine = yoke_device_engine_of(team);
    yoke_gemm job = {.operands = operand_type(team, update->depth),
                     .rows = update->rows,
                     .columns = update->columns,
                     .depth = update->depth,
                     .alpha = -1,
                     .a = update->packed_a ? update->packed_a : update->a.data,
                     .b = update->lower && update->packed_a ? update->packed_a : update->b.data,
                     .c = update->c.data,
                     .a_leading = update->a.leading,
                     .b_leading = update->b.leading,
                     .c_leading = update->c.leading,
                     .a_transposed = update->a.transposed,
                     .b_transposed = update->b.transposed,
                     .is_complex = is_complex(team)};
    const bool narrow = job.operands != engine->stored;
    if (update->rows == 0)
        return YOKE_OK;
    if (!narrow && !update->packed_a && !update->lower && update->columns <= MOST_THIN_COLUMNS)
        return multiply_thin(team, update, YOKE_SHAPE_WHOLE);
    if (narrow)
        YOKE_TRY(narrow_operands(team, update, &job));
    if (narrow || update->packed_a)
        read_as_packed(&job, parts_of(team), narrow, update->lower);
    return yoke_stream_gemm(engine->stream, &job);
}

static yoke_status subtract_triangle(yoke_team team, yoke_view t, int64_t order, bool upper,
                                     yoke_view x, yoke_view y) {
    const yoke_update update = {.rows = order, .columns = 1, .depth = order, .a = t, x, y};
    return multiply_thin(team, &update, upper ? YOKE_SHAPE_UPPER : YOKE_SHAPE_UNIT_LOWER);
}

static yoke_status exchange_in_turn(yoke_team team, const yoke_exchange *exchange) {
    const int64_t count = exchange->end - exchange->begin;
    const yoke_argument arguments[] = {
        yoke_address(exchange->rows.data),    yoke_int64(exchange->rows.leading),
        yoke_int64(exchange->columns),        yoke_address(exchange->pivots),
        yoke_int32((int32_t)exchange->begin), yoke_int32((int32_t)count),
        yoke_int32(exchange->reverse),
    };
    yoke_dense_kernel kernel = {.kernel = "exchange_in_turn",
                                .groups = {groups_for(exchange->columns)},
                                .bytes = 4 * bytes_of(team, count, exchange->columns)};
    return launch(team, kernel, arguments, YOKE_COUNT(arguments));
}

/* One after another, exchanges would each wait for memory. So they become permutations. */
static yoke_status exchange_rows(yoke_team team, const yoke_exchange *exchange) {
    const int64_t count = exchange->end - exchange->begin;
    if (count <= MOST_EXCHANGES_IN_TURN)
        return exchange_in_turn(team, exchange);
    const int64_t chunks = yoke_divide_up(count, CHUNK);
    char *moves = yoke_stream_scratch(yoke_device_engine_of(team)->stream);
    const yoke_argument pivots[] = {yoke_address(exchange->pivots),
                                    yoke_int32((int32_t)exchange->begin),
                                    yoke_int32((int32_t)count), yoke_address(moves)};
    yoke_dense_kernel kernel = {.kernel = "compose_exchanges",
                                .groups = {groups_for(chunks * 2 * CHUNK)}};
    YOKE_TRY(launch(team, kernel, pivots, YOKE_COUNT(pivots)));
    kernel = (yoke_dense_kernel){.kernel = "move_rows",
                                 .groups = {yoke_divide_up(exchange->columns, COLUMNS_A_GROUP)},
                                 .bytes = 4 * bytes_of(team, count / chunks, exchange->columns)};
    for (int64_t i = 0; i < chunks; i++) {
        const int64_t chunk = exchange->reverse ? chunks - 1 - i : i;
        const yoke_argument arguments[] = {
            yoke_address(exchange->rows.data), yoke_int64(exchange->rows.leading),
            yoke_int64(exchange->columns), yoke_address(moves + chunk * CHUNK_BYTES),
            yoke_int32(exchange->reverse)};
        YOKE_TRY(launch(team, kernel, arguments, YOKE_COUNT(arguments)));
    }
    return YOKE_OK;
}

/* Both kernels take a triangle and B's address first. A transposed B is read as it lies, so the
 * triangle is conjugated in its place. */
static yoke_status launch_solve(yoke_team team, yoke_dense_kernel kernel, const yoke_triangle *t,
                                yoke_view b, const yoke_argument *rest, int rest_count) {
    enum { FIRST = 8, MOST_REST = 3 };
    yoke_argument arguments[FIRST + MOST_REST] = {
        yoke_address(t->entries),
        yoke_int64(t->transposed ? t->leading : 1),
        yoke_int64(t->transposed ? 1 : t->leading),
        yoke_int32((int32_t)t->order),
        yoke_int32(t->upper),
        yoke_int32(t->unit),
        yoke_int32(t->transposed != b.transposed),
        yoke_address(b.data),
    };
    for (int i = 0; i < rest_count; i++)
        arguments[FIRST + i] = rest[i];
    return launch(team, kernel, arguments, FIRST + rest_count);
}

/* B = T^-1 B for a small triangle, where B may be transposed. */
static yoke_status solve_small(yoke_team team, const yoke_triangle *t, yoke_view b,
                               int64_t columns) {
    const yoke_argument rest[] = {yoke_int64(b.transposed ? b.leading : 1),
                                  yoke_int64(b.transposed ? 1 : b.leading), yoke_int64(columns)};
    yoke_dense_kernel kernel = {.kernel = "solve_small",
                                .groups = {groups_for(columns)},
                                .bytes = 2 * bytes_of(team, t->order, columns)};
    return launch_solve(team, kernel, t, b, rest, YOKE_COUNT(rest));
}

static yoke_status solve_vectors(yoke_team team, const yoke_triangle *t, void *b, int64_t leading,
                                 int64_t columns) {
    const yoke_argument rest = yoke_int64(leading);
    yoke_dense_kernel kernel = {.kernel = "solve_vectors",
                                .groups = {columns},
                                .bytes = bytes_of(team, t->order, t->order) * (double)columns};
    return launch_solve(team, kernel, t, (yoke_view){.data = b}, &rest, 1);
}

static int64_t leaf_order(yoke_team team, int64_t columns) {
    if (columns <= MOST_SOLVED_VECTORS)
        return LARGEST_ORDER;
    return has_library(team) ? LIBRARY_LEAF : LEAF;
}

static yoke_status solve_leaf(yoke_team team, const yoke_triangle *t, void *b, int64_t leading,
                              int64_t columns) {
    const yoke_device_engine *engine = yoke_device_engine_of(team);
    if (t->order <= LEAF)
        return solve_small(team, t, (yoke_view){.data = b, .leading = leading}, columns);
    if (columns <= MOST_SOLVED_VECTORS)
        return solve_vectors(team, t, b, leading, columns);
    const yoke_trsm job = {.type = engine->stored,
                           .order = t->order,
                           .columns = columns,
                           .t = t->entries,
                           .b = b,
                           .t_leading = t->leading,
                           .b_leading = leading,
                           .upper = t->upper != t->transposed,
                           .transposed = t->transposed,
                           .unit = t->unit,
                           .is_complex = is_complex(team)};
    return engine->stream->device->backend->trsm(engine->stream, &job);
}

/* L11 L11^T = A11, then L21^T = L11^-1 A21^T. */
static yoke_status factor_cholesky_leaf(yoke_team team, const yoke_leaf *leaf) {
    const yoke_argument arguments[] = {yoke_address(leaf->a), yoke_int64(leaf->leading),
                                       yoke_int32(leaf->columns)};
    YOKE_TRY(launch(team, (yoke_dense_kernel){.kernel = "factor_diagonal", .groups = {1}},
                    arguments, YOKE_COUNT(arguments)));
    const yoke_view a = yoke_view_of(team.engine->arithmetic, leaf->a, leaf->leading);
    const yoke_triangle t = {.entries = leaf->a, .leading = leaf->leading, .order = leaf->columns};
    return solve_small(team, &t, yoke_view_transposed(yoke_view_at(a, leaf->columns, 0)),
                       leaf->rows - leaf->columns);
}

static yoke_status factor_by_library(yoke_team team, const yoke_leaf *leaf, int64_t first_row) {
    const yoke_device_engine *engine = yoke_device_engine_of(team);
    const yoke_getrf job = {engine->stored, leaf->rows,   leaf->columns,   leaf->a,
                            leaf->leading,  leaf->pivots, is_complex(team)};
    YOKE_TRY(engine->stream->device->backend->getrf(engine->stream, &job));
    const yoke_argument arguments[] = {yoke_address(leaf->pivots), yoke_int32((int32_t)leaf->rows),
                                       yoke_int32(leaf->columns), yoke_int32((int32_t)first_row)};
    yoke_dense_kernel kernel = {.kernel = "renumber_pivots", .groups = {groups_for(leaf->columns)}};
    return launch(team, kernel, arguments, YOKE_COUNT(arguments));
}

static int64_t leaf_width(yoke_team team, bool pivoting) {
    return pivoting && has_library(team) ? LIBRARY_LEAF : LEAF;
}

static yoke_status factor_leaf(yoke_team team, yoke_leaf *leaf, int64_t first_row) {
    if (!leaf->pivots)
        return factor_cholesky_leaf(team, leaf);
    if (has_library(team))
        return factor_by_library(team, leaf, first_row);
    const yoke_argument arguments[] = {
        yoke_address(leaf->a),     yoke_int64(leaf->leading),  yoke_int32((int32_t)leaf->rows),
        yoke_int32(leaf->columns), yoke_address(leaf->pivots), yoke_int32((int32_t)first_row)};
    yoke_dense_kernel kernel = {.kernel = "factor_leaf",
                                .groups = {1},
                                .bytes = bytes_of(team, leaf->rows, leaf->columns) * leaf->columns};
    return launch(team, kernel, arguments, YOKE_COUNT(arguments));
}

static const yoke_steps steps = {
    .multiply = multiply,
    .pack_left = pack_left,
    .exchange_rows = exchange_rows,
    .leaf_width = leaf_width,
    .factor_leaf = factor_leaf,
    .leaf_order = leaf_order,
    .solve_leaf = solve_leaf,
    .subtract_triangle = subtract_triangle,
};

static const yoke_update_kernel formats[YOKE_TYPE_BF16 + 1];

static int64_t line_bytes(const yoke_update_kernel *self, int64_t depth) {
    return depth * (self == &formats[YOKE_TYPE_FP64]   ? 8
                    : self == &formats[YOKE_TYPE_FP32] ? 4
                                                       : 2);
}

static const yoke_update_kernel formats[] = {
    [YOKE_TYPE_FP64] = {.unit = 0x1p-53, .line_bytes = line_bytes},
    [YOKE_TYPE_FP32] = {.unit = 0x1p-24, .line_bytes = line_bytes},
    [YOKE_TYPE_FP16] = {.unit = 0x1p-12, .line_bytes = line_bytes},
    [YOKE_TYPE_BF16] = {.unit = 0x1p-9, .line_bytes = line_bytes},
};

yoke_device_engine yoke_device_engine_for(const yoke_engine *host, yoke_precision precision,
                                          int64_t panel_width) {
    const yoke_type stored = precision == YOKE_PRECISION_FP64 ? YOKE_TYPE_FP64 : YOKE_TYPE_FP32;
    const yoke_type narrow = precision == YOKE_PRECISION_FP16   ? YOKE_TYPE_FP16
                             : precision == YOKE_PRECISION_BF16 ? YOKE_TYPE_BF16
                                                                : stored;
    return (yoke_device_engine){.common = {.steps = &steps,
                                           .arithmetic = host->arithmetic,
                                           .exact = &formats[stored],
                                           .narrow = &formats[narrow],
                                           .narrow_depth = yoke_min(NARROW_DEPTH, panel_width)},
                                .stored = stored,
                                .narrow = narrow,
                                .panel_width = panel_width,
                                .left_scale = 1,
                                .right_scale = 1};
}

/* No entry of LU's L is above 2, and none of Cholesky's above the root of the norm. One of U may
 * be, by pivot growth, and has room to reach four times the norm. */
void yoke_device_engine_scale(yoke_device_engine *engine, yoke_method method, double norm) {
    const bool cholesky = method == YOKE_METHOD_CHOLESKY;
    const int exponent = yoke_exponent(cholesky ? sqrt(norm) : norm);
    engine->right_scale = (float)yoke_power_of_two(13 - (int)yoke_min(yoke_max(exponent, -48), 48));
    engine->left_scale = cholesky ? engine->right_scale : 0x1p14F;
}

size_t yoke_device_scratch(const yoke_device_engine *engine, int64_t lines, int64_t depth) {
    const int64_t moves = engine->panel_width <= MOST_EXCHANGES_IN_TURN
                              ? 0
                              : yoke_divide_up(engine->panel_width, CHUNK) * CHUNK_BYTES;
    const int64_t parts = engine->common.arithmetic->parts;
    const int64_t operands =
        engine->narrow == engine->stored || lines == 0
            ? 0
            : parts * lines * line_bytes(engine->common.narrow, parts * depth) + ALIGNMENT;
    return (size_t)yoke_max(moves, operands);
}
