/* The array is cut into segments, each with its last writer and the readers since. They form a
 * list and a treap, so an access costs O(log segments + overlaps). An access splits the segments
 * at its ends, and a write merges all that it covers. A segment's size is fixed: when it has no
 * room for a reader, one join takes the place of those it has. */
#include "runtime/ranges.h"

#include <stdlib.h>

/* As many as one join can wait for. */
#define READERS (YOKE_NODE_EDGES - 1)
#define FIRST_SWEEP 256

struct yoke_segment {
    int64_t begin;
    int64_t end;
    yoke_segment *children[2]; /* those that begin before it, and after */
    yoke_segment *next;
    int reader_count;
    yoke_ticket writer;
    yoke_ticket readers[READERS];
};

/* A segment lies above those of less weight. The hash keeps the tree shallow for any input. */
static uint64_t weight_of(const yoke_segment *segment) {
    uint64_t bits = (uint64_t)segment->begin * 0x9e3779b97f4a7c15U;
    return (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
}

static yoke_segment *find(const yoke_ranges *ranges, int64_t element) {
    yoke_segment *segment = ranges->root;
    while (element < segment->begin || element >= segment->end)
        segment = segment->children[element >= segment->end];
    return segment;
}

static void insert(yoke_ranges *ranges, yoke_segment *segment) {
    yoke_segment **link = &ranges->root;
    while (*link && weight_of(*link) > weight_of(segment))
        link = &(*link)->children[segment->begin > (*link)->begin];
    /* It takes the place of a subtree, which is split into its two children. */
    yoke_segment *rest = *link;
    *link = segment;
    yoke_segment **sides[2] = {&segment->children[0], &segment->children[1]};
    while (rest) {
        bool after = rest->begin > segment->begin;
        *sides[after] = rest;
        sides[after] = &rest->children[!after];
        rest = rest->children[!after];
    }
    *sides[0] = *sides[1] = NULL;
    ranges->segments++;
}

static void erase(yoke_ranges *ranges, yoke_segment *segment) {
    yoke_segment **link = &ranges->root;
    while (*link && *link != segment)
        link = &(*link)->children[segment->begin > (*link)->begin];
    /* Its two children are merged in its place. */
    yoke_segment *sides[2] = {segment->children[0], segment->children[1]};
    while (sides[0] && sides[1]) {
        bool after = weight_of(sides[1]) > weight_of(sides[0]);
        *link = sides[after];
        link = &sides[after]->children[!after];
        sides[after] = *link;
    }
    *link = sides[0] ? sides[0] : sides[1];
    ranges->segments--;
    free(segment);
}

/* Make the segment end at element, which lies inside it. */
static bool split(yoke_ranges *ranges, yoke_segment *segment, int64_t element) {
    yoke_segment *rest = malloc(sizeof *rest);
    if (!rest)
        return false;
    *rest = *segment;
    rest->begin = segment->end = element;
    segment->next = rest;
    insert(ranges, rest);
    return true;
}

static void absorb_next(yoke_ranges *ranges, yoke_segment *segment) {
    yoke_segment *next = segment->next;
    segment->end = next->end;
    segment->next = next->next;
    erase(ranges, next);
}

static void forget_finished(yoke_segment *segment) {
    if (!yoke_ticket_pending(segment->writer))
        segment->writer = (yoke_ticket){0};
    int kept = 0;
    for (int reader = 0; reader < segment->reader_count; reader++)
        if (yoke_ticket_pending(segment->readers[reader]))
            segment->readers[kept++] = segment->readers[reader];
    segment->reader_count = kept;
}

static bool have_same_tasks(const yoke_segment *a, const yoke_segment *b) {
    bool same = a->writer.sequence == b->writer.sequence && a->reader_count == b->reader_count;
    for (int reader = 0; same && reader < a->reader_count; reader++)
        same = a->readers[reader].sequence == b->readers[reader].sequence;
    return same;
}

/* Merge the neighbours that only finished tasks told apart. This happens each time the segments
 * have doubled, which bounds them by the pending tasks at a constant cost for each. */
static void sweep(yoke_ranges *ranges) {
    forget_finished(ranges->first);
    for (yoke_segment *segment = ranges->first; segment->next;) {
        forget_finished(segment->next);
        if (have_same_tasks(segment, segment->next))
            absorb_next(ranges, segment);
        else
            segment = segment->next;
    }
    ranges->sweep_at = 2 * ranges->segments + FIRST_SWEEP;
}

/* The segment that starts at begin. NULL if memory is short. */
static yoke_segment *segment_from(yoke_ranges *ranges, int64_t begin) {
    if (ranges->segments >= ranges->sweep_at)
        sweep(ranges);
    yoke_segment *segment = find(ranges, begin);
    if (segment->begin == begin)
        return segment;
    return split(ranges, segment, begin) ? segment->next : NULL;
}

static bool end_by(yoke_ranges *ranges, yoke_segment *segment, int64_t end) {
    return segment->end <= end || split(ranges, segment, end);
}

static bool follow_readers(yoke_runtime *runtime, const yoke_segment *segment, yoke_node *node) {
    for (int reader = 0; reader < segment->reader_count; reader++)
        if (!yoke_graph_order(runtime, segment->readers[reader], node))
            return false;
    return true;
}

static bool make_room_for_reader(yoke_runtime *runtime, yoke_segment *segment) {
    forget_finished(segment);
    if (segment->reader_count < READERS)
        return true;
    yoke_node *join = yoke_graph_add(runtime);
    if (!join)
        return false;
    bool ordered = follow_readers(runtime, segment, join);
    segment->readers[0] = yoke_ticket_of(join);
    segment->reader_count = 1;
    yoke_graph_release(runtime, join);
    return ordered;
}

static bool add_reader(yoke_runtime *runtime, yoke_segment *segment, yoke_node *node) {
    /* Listing a node twice could put it into a join that it then waits for. */
    int count = segment->reader_count;
    if (count > 0 && segment->readers[count - 1].sequence == node->sequence)
        return true;
    if (count == READERS && !make_room_for_reader(runtime, segment))
        return false;
    segment->readers[segment->reader_count++] = yoke_ticket_of(node);
    return yoke_graph_order(runtime, segment->writer, node);
}

bool yoke_ranges_read(yoke_runtime *runtime, yoke_ranges *ranges, int64_t begin, int64_t end,
                      yoke_node *node) {
    for (yoke_segment *segment = segment_from(ranges, begin); segment; segment = segment->next) {
        if (!end_by(ranges, segment, end) || !add_reader(runtime, segment, node))
            return false;
        if (segment->end == end)
            return true;
    }
    return false;
}

static bool follow_all(yoke_runtime *runtime, const yoke_segment *segment, yoke_node *node) {
    /* Every reader follows the writer already. */
    if (segment->reader_count > 0)
        return follow_readers(runtime, segment, node);
    return yoke_graph_order(runtime, segment->writer, node);
}

bool yoke_ranges_write(yoke_runtime *runtime, yoke_ranges *ranges, int64_t begin, int64_t end,
                       yoke_node *node) {
    yoke_segment *segment = segment_from(ranges, begin);
    if (!segment || !end_by(ranges, segment, end) || !follow_all(runtime, segment, node))
        return false;
    while (segment->end < end) {
        if (!end_by(ranges, segment->next, end) || !follow_all(runtime, segment->next, node))
            return false;
        absorb_next(ranges, segment);
    }
    segment->writer = yoke_ticket_of(node);
    segment->reader_count = 0;
    return true;
}

bool yoke_ranges_create(yoke_ranges *ranges, int64_t count) {
    yoke_segment *whole = calloc(1, sizeof *whole);
    if (!whole)
        return false;
    whole->end = count;
    *ranges = (yoke_ranges){whole, whole, 1, FIRST_SWEEP};
    return true;
}

void yoke_ranges_destroy(yoke_ranges *ranges) {
    while (ranges->first) {
        yoke_segment *segment = ranges->first;
        ranges->first = segment->next;
        free(segment);
    }
}
