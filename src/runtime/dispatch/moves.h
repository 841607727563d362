/* A move copies a range from one block to another. It waits until its source is valid, and then in
 * the queue of the target's upload track, or the source's download track. These need the lock. */
#ifndef YOKE_RUNTIME_DISPATCH_MOVES_H
#define YOKE_RUNTIME_DISPATCH_MOVES_H

#include "runtime/dispatch/state.h"

struct yoke_move {
    yoke_block *source, *target;
    int64_t begin, end;
    yoke_urgency urgency;
    int64_t due_ns; /* when it is expected to end */
    yoke_track *track;
    enum { YOKE_MOVE_BLOCKED, YOKE_MOVE_QUEUED, YOKE_MOVE_TAKEN, YOKE_MOVE_ISSUED } state;
    int64_t bytes_taken;
    unsigned flight; /* once it is issued, the number of its last */
    bool is_sequel;  /* to the move before it, with which it counts as one copy */
    bool failed;
    yoke_move *previous, *next; /* in the queue; or the next that is blocked, or ends, with it */
    yoke_move *blocker;
    yoke_move *blocked;     /* a list of those whose blocker it is */
    yoke_unit_set watchers; /* the units that have jobs whose blocker it is */
};

/* When a copy that could begin at from_ns would end, given what its source has to send already. */
int64_t yoke_move_forecast(const yoke_block *source, const yoke_block *target, int64_t bytes,
                           int64_t from_ns);

/* An empty move, to be lengthened and then submitted. NULL if memory is short. */
yoke_move *yoke_move_create(yoke_block *source, yoke_block *target, int64_t begin,
                            const yoke_urgency *urgency);
void yoke_move_submit(yoke_move *move, int64_t earliest_ns);

/* Make it, and what it waits for, at least this urgent. */
void yoke_move_hasten(yoke_move *move, const yoke_urgency *urgency);

/* Take the first move off its track's queue. */
void yoke_move_dequeue(yoke_move *move);

/* Its last flight is in the device's queue. */
void yoke_move_issued(yoke_move *move, unsigned flight);

/* Whether a unit's kernels may be queued behind it, and would not hold up their lane for long.
 * The answer changes with time, so one decision must ask with one now_ns. */
bool yoke_move_can_be_followed(const yoke_move *move, int unit, int64_t now_ns);

/* Free it. If it has failed, its target is not valid. */
void yoke_move_end(yoke_move *move);

static inline int64_t yoke_move_bytes(const yoke_move *move) {
    return yoke_directory_bytes(move->source->directory, move->end - move->begin);
}

static inline yoke_link yoke_link_between(const yoke_block *source, const yoke_block *target) {
    if (source->unit == YOKE_HOST)
        return YOKE_LINK_UPLOAD;
    return target->unit == YOKE_HOST ? YOKE_LINK_DOWNLOAD : YOKE_LINK_PEER;
}

/* How long a copy takes, without any wait. */
int64_t yoke_copy_estimate_ns(const yoke_block *source, const yoke_block *target, int64_t bytes);

#endif
