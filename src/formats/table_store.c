/* The number of a table's rows is known only at the end, so its values are set aside in chunks,
 * which are freed one by one as the matrix fills. Chunks are real until a complex value is met. */
#include "base/matrix.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "formats/parallel.h"
#include "formats/read.h"
#include "formats/table.h"

#define PART_VALUES (1 << 15)
/* Large enough for huge pages, which are much cheaper to touch. */
#define CHUNK_VALUES (1 << 22)

typedef struct yoke_table_chunk {
    struct yoke_table_chunk *earlier;
    int64_t first;
    int64_t count;
    int64_t room;
    yoke_field field;
    double values[];
} chunk;

/* From a block into a chunk, or from a chunk into the matrix. */
typedef struct {
    const yoke_block *block;
    chunk *chunk;
    yoke_matrix matrix;
} move;

/* Copy values to a target whose field is at least as wide, from that position in it on. */
static void copy_values(double *target, yoke_field field, int64_t position, const double *source,
                        yoke_field source_field, int64_t count) {
    target += position * yoke_parts(field);
    if (field == source_field)
        memcpy(target, source, (size_t)count * yoke_entry_bytes(field));
    else
        yoke_table_widen(source, count, target);
}

static yoke_status gather_pieces(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const move *job = argument;
    for (int64_t index = begin; index < end; index++) {
        const yoke_piece *piece = &job->block->pieces[index];
        copy_values(job->chunk->values, job->chunk->field, piece->first - job->chunk->first,
                    piece->records, piece->field, piece->count);
    }
    return YOKE_OK;
}

static yoke_status add_chunk(yoke_table_store *store, const yoke_block *block, yoke_field field) {
    yoke_context *context = store->scanner->context;
    int64_t room = yoke_max(block->count, yoke_min(block->first, CHUNK_VALUES));
    double entry_bytes = (double)yoke_entry_bytes(field);
    /* Stop as soon as the rows so far would not fit as a matrix. */
    YOKE_TRY(yoke_memory_check(context, (double)block->first * entry_bytes, "its rows"));
    void *memory = NULL;
    YOKE_TRY(
        yoke_allocate(context, sizeof(chunk) + (double)room * entry_bytes, "its rows", &memory));
    *(chunk *)memory =
        (chunk){.earlier = store->latest, .first = block->first, .room = room, .field = field};
    store->latest = memory;
    return YOKE_OK;
}

yoke_status yoke_table_set_aside(yoke_table_store *store, const yoke_block *block) {
    const chunk *latest = store->latest;
    yoke_field field = latest ? latest->field : YOKE_REAL;
    for (int64_t index = 0; index < block->piece_count; index++) {
        if (block->pieces[index].field == YOKE_COMPLEX)
            field = YOKE_COMPLEX;
    }
    if (!latest || latest->field != field || latest->count + block->count > latest->room) {
        yoke_status status = add_chunk(store, block, field);
        if (status != YOKE_OK)
            return yoke_scanner_blame(store->scanner, status);
    }
    store->latest->count += block->count;
    return yoke_for_parts(store->scanner->context, "store values", block->piece_count,
                          block->text_bytes, gather_pieces,
                          &(move){.block = block, .chunk = store->latest});
}

static yoke_status copy_parts(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    const move *job = argument;
    const chunk *source = job->chunk;
    int64_t start = begin * PART_VALUES;
    copy_values(job->matrix.data, job->matrix.field, source->first + start,
                source->values + start * yoke_parts(source->field), source->field,
                yoke_min(end * PART_VALUES, source->count) - start);
    return YOKE_OK;
}

static void drop_latest(yoke_table_store *store) {
    chunk *earlier = store->latest->earlier;
    yoke_free(store->latest);
    store->latest = earlier;
}

yoke_status yoke_table_make_matrix(yoke_table_store *store, int64_t columns, yoke_matrices *out) {
    yoke_matrix shape = {.columns = columns,
                         .order = columns == 1 ? YOKE_COLUMN_MAJOR : YOKE_ROW_MAJOR};
    if (store->latest) {
        shape.rows = (store->latest->first + store->latest->count) / columns;
        shape.field = store->latest->field;
    }
    YOKE_TRY(yoke_read_create_matrix(store->scanner, shape, out));
    for (; store->latest; drop_latest(store)) {
        int64_t count = store->latest->count;
        YOKE_TRY(yoke_for_parts(store->scanner->context, "store values",
                                yoke_divide_up(count, PART_VALUES),
                                (size_t)count * yoke_entry_bytes(shape.field), copy_parts,
                                &(move){.chunk = store->latest, .matrix = out->stack.first}));
    }
    return YOKE_OK;
}

void yoke_table_store_release(yoke_table_store *store) {
    while (store->latest)
        drop_latest(store);
}
