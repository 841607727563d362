#include "runtime/dispatch/coherence.h"

#include "runtime/array.h"
#include "runtime/dispatch/blocks.h"
#include "runtime/dispatch/dispatcher.h"
#include "runtime/dispatch/moves.h"
#include "runtime/dispatch/stations.h"

/* An array moves in stages of this size, so that one can be passed on while the next arrives. */
#define STAGE_BYTES ((int64_t)32 << 20)

static int64_t overlap(const yoke_segment *segment, int64_t begin, int64_t end) {
    return yoke_min(segment->range.end, end) - yoke_max(segment->range.begin, begin);
}

static yoke_unit_set holders_of(const yoke_segment *segment) {
    yoke_unit_set holders = 0;
    for (int index = 0; index < segment->count; index++)
        if (segment->holdings[index].valid)
            holders |= yoke_only_unit(segment->holdings[index].block->unit);
    return holders;
}

/* Those of some holders that a unit can copy from. */
static yoke_unit_set within_reach(const yoke_dispatcher *dispatcher, int unit,
                                  yoke_unit_set holders) {
    for (yoke_unit_set left = holders; left; left &= left - 1)
        if (!yoke_fleet_linked(&dispatcher->fleet, unit, yoke_first_unit(left)))
            holders &= ~yoke_only_unit(yoke_first_unit(left));
    return holders;
}

/* The valid block from which a segment would arrive first. A copy that is itself still arriving
 * counts, which turns a broadcast into a tree, or for a long one into a pipeline. */
static yoke_block *choose_source(const yoke_segment *segment, const yoke_block *target,
                                 int64_t earliest_ns) {
    const yoke_fleet *fleet = &target->directory->dispatcher->fleet;
    int64_t bytes =
        yoke_directory_bytes(target->directory, segment->range.end - segment->range.begin);
    yoke_block *best = NULL;
    int64_t best_ns = INT64_MAX;
    for (int index = 0; index < segment->count; index++) {
        const yoke_holding *holding = &segment->holdings[index];
        yoke_block *source = holding->block;
        if (!holding->valid || !yoke_fleet_linked(fleet, target->unit, source->unit))
            continue;
        int64_t from_ns = yoke_max(earliest_ns, holding->arriving ? holding->arriving->due_ns : 0);
        int64_t due_ns = yoke_move_forecast(source, target, bytes, from_ns);
        if (due_ns <= best_ns) {
            best = source;
            best_ns = due_ns;
        }
    }
    return best;
}

/* Which segments of a range to plan for. */
typedef enum {
    ALL,
    BEYOND_REACH, /* those that another block lacks, and cannot copy directly */
    HELD_ALONE,   /* those that only another block holds */
} filter;

static bool passes(const yoke_segment *segment, filter wanted, const yoke_block *other) {
    if (wanted == HELD_ALONE)
        return yoke_is_only_holder(segment, other);
    return wanted == ALL ||
           !within_reach(other->directory->dispatcher, other->unit, holders_of(segment));
}

/* The moves into one block that are being planned. */
typedef struct {
    yoke_block *target;
    const yoke_urgency *urgency;
    yoke_move *move;     /* the last so far; it is submitted once it cannot grow */
    int64_t earliest_ns; /* when the next can begin */
} planner;

static void submit_last(planner *state) {
    if (!state->move)
        return;
    yoke_move_submit(state->move, state->earliest_ns);
    state->earliest_ns = state->move->due_ns;
    state->move = NULL;
}

/* Not across a link, if the target's own unit has the segment in another block. */
static bool can_extend(const yoke_move *move, const yoke_segment *segment) {
    if (move->source->end < segment->range.end)
        return false;
    const yoke_holding *holding = yoke_holding_of(segment, move->source);
    int unit = move->target->unit;
    return holding->valid && !holding->arriving &&
           (move->source->unit == unit || !(holders_of(segment) & yoke_only_unit(unit)));
}

/* Segments in a row that come from one block make one move, up to the end of a stage. */
static bool add_to_plan(planner *state, yoke_segment *segment, bool begins_stage) {
    const yoke_move *last = state->move;
    yoke_block *previous = last && last->end == segment->range.begin ? last->source : NULL;
    if (!previous || begins_stage)
        submit_last(state);
    yoke_block *source = state->move && can_extend(state->move, segment)
                             ? previous
                             : choose_source(segment, state->target, state->earliest_ns);
    if (source != previous)
        submit_last(state);
    if (!state->move) {
        state->move = yoke_move_create(source, state->target, segment->range.begin, state->urgency);
        if (!state->move)
            return false;
        state->move->is_sequel = source == previous;
    }
    state->move->end = segment->range.end;
    yoke_holding *holding = yoke_holding_of(segment, state->target);
    yoke_holding_set(segment, holding, true);
    holding->arriving = state->move;
    return true;
}

static bool plan(yoke_block *block, int64_t begin, int64_t end, filter wanted,
                 const yoke_block *other, const yoke_urgency *urgency) {
    yoke_directory *directory = block->directory;
    planner state = {.target = block, .urgency = urgency};
    bool planned = true;
    YOKE_EACH_SEGMENT(segment, directory, begin, end) {
        const yoke_holding *own = yoke_holding_of(segment, block);
        if (own->arriving && wanted == ALL)
            yoke_move_hasten(own->arriving, urgency);
        if (own->valid || !holders_of(segment) || !passes(segment, wanted, other))
            continue;
        if (state.earliest_ns == 0)
            state.earliest_ns = yoke_dispatcher_now_ns(directory->dispatcher);
        int64_t stage = yoke_divide_up(STAGE_BYTES, (int64_t)directory->element_size);
        int64_t from = yoke_max(segment->range.begin, begin);
        int64_t to = from + yoke_min(stage - from % stage, end - from);
        segment = yoke_directory_cut(directory, segment, from, to);
        planned = segment && add_to_plan(&state, segment, from % stage == 0);
        if (!planned)
            break;
    }
    submit_last(&state);
    return planned;
}

bool yoke_coherence_fetch(yoke_block *block, int64_t begin, int64_t end,
                          const yoke_urgency *urgency) {
    yoke_directory *directory = block->directory;
    bool needs_detour = block->unit != YOKE_HOST && directory->host.valid < directory->host.end;
    if (needs_detour && !plan(&directory->host, begin, end, BEYOND_REACH, block, urgency))
        return false;
    return plan(block, begin, end, ALL, NULL, urgency);
}

bool yoke_coherence_write_back(yoke_block *block, const yoke_urgency *urgency) {
    return plan(&block->directory->host, block->begin, block->end, HELD_ALONE, block, urgency);
}

/* Of two moves, the one to wait for: one that cannot be followed, else the later. */
static yoke_move *slower_of(yoke_move *a, yoke_move *b, int unit, int64_t now_ns) {
    if (!a || a == b)
        return b;
    bool follows_a = yoke_move_can_be_followed(a, unit, now_ns);
    if (follows_a != yoke_move_can_be_followed(b, unit, now_ns))
        return follows_a ? b : a;
    if (follows_a)
        return (int)(a->flight - b->flight) > 0 ? a : b;
    return a->due_ns > b->due_ns ? a : b;
}

yoke_move *yoke_coherence_blocker(const yoke_work *work, int64_t now_ns) {
    yoke_move *blocker = NULL;
    int unit = work->job.unit;
    if (work->use_count == 0 || work->uses->directory->dispatcher->moves == 0)
        return NULL;
    for (const yoke_use *use = work->uses; use < work->uses + work->use_count; use++)
        YOKE_EACH_SEGMENT(segment, use->directory, use->begin, use->end)
            for (int index = 0; index < segment->count; index++) {
                const yoke_holding *holding = &segment->holdings[index];
                if (holding->arriving && (use->writes || holding->block == use->block))
                    blocker = slower_of(blocker, holding->arriving, unit, now_ns);
            }
    if (blocker) {
        blocker->watchers |= yoke_only_unit(unit);
        yoke_move_hasten(blocker, &work->urgency);
    }
    return blocker;
}

/* Returns the units where blocks were condemned. */
static yoke_unit_set make_only_holder(yoke_segment *segment, const yoke_block *block) {
    yoke_unit_set condemned = 0;
    for (int index = 0; index < segment->count; index++) {
        yoke_holding *holding = &segment->holdings[index];
        bool was_valid = holding->valid;
        yoke_holding_set(segment, holding, holding->block == block);
        if (was_valid && holding->block->piece && holding->block->valid == 0) {
            yoke_block_condemn(holding->block);
            condemned |= yoke_only_unit(holding->block->unit);
        }
    }
    return condemned;
}

/* Returns how many segments are to change, or -1 if memory is short. */
static int64_t cut_for_claim(const yoke_use *use) {
    int64_t changing = 0;
    YOKE_EACH_SEGMENT(segment, use->directory, use->begin, use->end) {
        if (yoke_is_only_holder(segment, use->block))
            continue;
        if (!(segment = yoke_directory_cut(use->directory, segment, use->begin, use->end)))
            return -1;
        changing++;
    }
    return changing;
}

bool yoke_coherence_claim(const yoke_use *uses, int count, bool *overwrites) {
    bool changes = false;
    for (const yoke_use *use = uses; use < uses + count; use++) {
        int64_t changing = use->writes ? cut_for_claim(use) : 0;
        if (changing < 0)
            return false;
        changes |= changing > 0;
    }
    if (!changes)
        return true;
    yoke_unit_set condemned = 0;
    for (const yoke_use *use = uses; use < uses + count; use++) {
        if (!use->writes)
            continue;
        YOKE_EACH_SEGMENT(segment, use->directory, use->begin, use->end) {
            *overwrites |= !yoke_holding_of(segment, use->block)->valid && holders_of(segment);
            condemned |= make_only_holder(segment, use->block);
        }
    }
    for (const yoke_use *use = uses; use < uses + count; use++)
        yoke_directory_tidy(use->directory, use->begin, use->end);
    for (; condemned; condemned &= condemned - 1)
        yoke_blocks_sweep(uses->directory->dispatcher->stations[yoke_first_unit(condemned)]);
    return true;
}

void yoke_coherence_reset(yoke_block *block) {
    yoke_use whole = {block->directory, 0, block->end, .writes = true, .block = block};
    bool overwrites = false;
    /* No segment has to be cut, so it cannot fail. */
    (void)yoke_coherence_claim(&whole, 1, &overwrites);
}

void yoke_coherence_forget(yoke_directory *directory) {
    yoke_coherence_reset(&directory->host);
    yoke_directory_destroy(directory);
}

int64_t yoke_fleet_missing(const yoke_fleet *fleet, const yoke_job *job, int unit, int64_t *from) {
    const yoke_work *work = yoke_work_of(job);
    for (int source = 0; from && source < fleet->count; source++)
        from[source] = 0;
    /* A job whose submission failed may have lost its reductions' copies. */
    if (yoke_failure_happened(&fleet->dispatcher->runtime->failure))
        return 0;
    int64_t missing = 0;
    int64_t counted = 0; /* the end of what the group's earlier uses read */
    for (const yoke_use *use = work->uses; use < work->uses + work->use_count; use++) {
        int64_t begin = use->group_end ? use->begin : yoke_max(use->begin, counted);
        counted = use->reads ? yoke_max(begin, use->end) : begin;
        if (!use->reads || begin >= use->end)
            continue;
        YOKE_EACH_SEGMENT(segment, use->directory, begin, use->end) {
            yoke_unit_set holders = holders_of(segment);
            if (!holders || (holders & yoke_only_unit(unit)))
                continue;
            int64_t bytes = yoke_directory_bytes(use->directory, overlap(segment, begin, use->end));
            missing += bytes;
            yoke_unit_set near = from ? within_reach(fleet->dispatcher, unit, holders) : 0;
            if (from)
                from[63 - __builtin_clzll(near ? near : holders)] += bytes;
        }
    }
    return missing;
}

yoke_unit_set yoke_fleet_holders(const yoke_fleet *fleet, const yoke_access *range) {
    yoke_unit_set holders = ~(yoke_unit_set)0 >> (YOKE_MOST_UNITS - fleet->count);
    if (range->begin == range->end || !range->array->data)
        return holders;
    if (!range->array->directory)
        return yoke_only_unit(YOKE_HOST);
    YOKE_EACH_SEGMENT(segment, range->array->directory, range->begin, range->end)
        if (holders_of(segment))
            holders &= holders_of(segment);
    return holders;
}
