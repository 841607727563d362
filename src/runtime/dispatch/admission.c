/* Jobs are admitted strictly in order, each with all its memory at once. An admitted job therefore
 * needs nothing but its copies, and the first one that is short of memory gets all that is freed.
 */
#include "runtime/dispatch/admission.h"

#include <inttypes.h>

#include "runtime/dispatch/blocks.h"
#include "runtime/dispatch/coherence.h"
#include "runtime/dispatch/dispatcher.h"
#include "runtime/dispatch/host.h"
#include "runtime/dispatch/moves.h"
#include "runtime/dispatch/stations.h"
#include "runtime/heap.h"

/* How many jobs of a track may be admitted and not started. A job that comes before all of them
 * may exceed the first limit, and only those within the last may evict. */
#define PREFETCHED 8
#define MOST_ADMITTED 32
#define EVICTING 2

static bool precedes(const yoke_node *a, const yoke_node *b) {
    return yoke_is_more_urgent(&yoke_work_of(a->job)->urgency, &yoke_work_of(b->job)->urgency);
}

void yoke_fleet_commit(const yoke_fleet *fleet, yoke_job *job, int unit) {
    yoke_station *station = fleet->dispatcher->stations[unit];
    yoke_track *track = &station->tracks[job->urgent ? YOKE_LANE_URGENT : YOKE_LANE_COMPUTE];
    yoke_node *node = job->node;
    job->unit = unit;
    yoke_work_of(job)->urgency =
        (yoke_urgency){job->urgent, node->priority, job->rank, node->sequence};
    node->next = node->child = NULL;
    track->committed = yoke_heap_meld(track->committed, node, precedes);
    fleet->dispatcher->fleet.units[unit].committed++;
    yoke_blocks_expect(station, yoke_work_of(job));
    yoke_station_touch(station);
}

static yoke_work *pop_committed(yoke_track *track) {
    yoke_work *work = yoke_work_of(track->committed->job);
    track->committed = yoke_heap_without_root(track->committed, precedes);
    return work;
}

static yoke_work *remove_admitted(yoke_track *track, yoke_work **link) {
    yoke_work *work = *link;
    *link = work->next;
    track->admitted_count--;
    return work;
}

static void drop_all(yoke_track *track) {
    while (track->admitted)
        yoke_work_end(track->station->dispatcher, remove_admitted(track, &track->admitted), -1);
    while (track->committed)
        yoke_work_end(track->station->dispatcher, pop_committed(track), -1);
}

/* Send the first committed job elsewhere. False if it has nowhere to go. */
static bool turn_away(yoke_track *track) {
    const yoke_work *work = yoke_work_of(track->committed->job);
    yoke_unit_set allowed = work->job.allowed & ~yoke_only_unit(track->station->unit);
    if (!allowed && work->may_fall_back)
        allowed = yoke_only_unit(YOKE_HOST);
    if (allowed)
        yoke_work_return(track->station->dispatcher, pop_committed(track), allowed);
    return allowed != 0;
}

static void turn_all_away(yoke_track *track) {
    const yoke_station *station = track->station;
    bool named = station->dispatcher->fleet.named & yoke_only_unit(station->unit);
    while (track->committed && !named && turn_away(track))
        continue;
    if (track->committed)
        yoke_dispatcher_fail(station->dispatcher, station->status, "%s", station->fault.message);
}

static void refuse_as_too_large(yoke_station *station, const yoke_work *work) {
    yoke_footprint footprint = yoke_work_footprint(work, station->unit);
    int64_t limit = yoke_arena_limit(&station->arena);
    bool whole = footprint.bytes > limit;
    yoke_dispatcher_fail(
        station->dispatcher, YOKE_ERR_MEMORY,
        "not enough memory on %s for task '%s': it needs %" PRId64 " bytes %s, and %s %" PRId64,
        station->device->name, work->job.node->name, whole ? footprint.bytes : footprint.largest,
        whole ? "at once" : "in one piece", whole ? "the device has at most" : "the limit is",
        whole ? limit : station->device->largest_allocation);
}

static bool has_place_for(const yoke_track *track, const yoke_work *work) {
    const yoke_station *station = track->station;
    int spare = 0;
    if (station->unit == YOKE_HOST)
        spare = (int)yoke_max(0, station->dispatcher->fleet.units->slots - station->started);
    if (track->admitted_count < PREFETCHED + spare)
        return true;
    return track->admitted_count < MOST_ADMITTED + spare &&
           yoke_is_more_urgent(&work->urgency, &track->admitted->urgency);
}

static void admit(yoke_track *track, yoke_work *work) {
    yoke_work **link = &track->admitted;
    while (*link && yoke_is_more_urgent(&(*link)->urgency, &work->urgency))
        link = &(*link)->next;
    work->next = *link;
    *link = work;
    track->admitted_count++;
    for (const yoke_use *use = work->uses; use < work->uses + work->use_count; use++) {
        work->data[use->index] = yoke_block_at(use->block, use->begin);
        if (use->reads && !yoke_coherence_fetch(use->block, use->begin, use->end, &work->urgency))
            yoke_dispatcher_fail_for_memory(track->station->dispatcher);
    }
}

/* False if later jobs must wait for one of this track's to get its memory. */
static bool admit_in_order(yoke_track *track) {
    yoke_station *station = track->station;
    for (;;) {
        if (station->unit == YOKE_HOST)
            yoke_host_start(track);
        yoke_work *work = track->committed ? yoke_work_of(track->committed->job) : NULL;
        if (!work || !has_place_for(track, work) ||
            yoke_runtime_stopped(station->dispatcher->runtime))
            return true;
        yoke_reservation result =
            yoke_blocks_reserve(station, work, track->admitted_count < EVICTING);
        if (result == YOKE_RESERVED) {
            admit(track, pop_committed(track));
            if (station->unit != YOKE_HOST)
                yoke_bell_ring(&track->bell);
        } else if (result == YOKE_NOT_YET) {
            return false;
        } else if (!turn_away(track)) {
            refuse_as_too_large(station, work);
        }
    }
}

void yoke_station_admit(yoke_station *station) {
    yoke_dispatcher *dispatcher = station->dispatcher;
    yoke_track *urgent = &station->tracks[YOKE_LANE_URGENT];
    yoke_track *ordinary = &station->tracks[YOKE_LANE_COMPUTE];
    if (dispatcher->fleet.units[station->unit].committed == station->started)
        return;
    if (yoke_runtime_stopped(dispatcher->runtime)) {
        if (dispatcher->moves == 0) {
            drop_all(urgent);
            drop_all(ordinary);
        }
        return;
    }
    yoke_station_begin_opening(station);
    if (station->state == YOKE_STATION_BROKEN) {
        turn_all_away(urgent);
        turn_all_away(ordinary);
    } else if (station->state == YOKE_STATION_OPEN && admit_in_order(urgent)) {
        admit_in_order(ordinary);
    }
    /* The failure may have come from another thread, while this one was admitting. */
    if (yoke_failure_happened(&dispatcher->runtime->failure))
        yoke_station_touch(station);
}

yoke_work *yoke_track_start(yoke_track *track) {
    yoke_station *station = track->station;
    yoke_dispatcher *dispatcher = station->dispatcher;
    if (!track->admitted || yoke_runtime_stopped(dispatcher->runtime))
        return NULL;
    const int64_t now_ns = dispatcher->moves > 0 ? yoke_dispatcher_now_ns(dispatcher) : 0;
    for (yoke_work **link = &track->admitted; *link; link = &(*link)->next) {
        yoke_work *work = *link;
        if (!work->blocker || yoke_move_can_be_followed(work->blocker, station->unit, now_ns))
            work->blocker = yoke_coherence_blocker(work, now_ns);
        if (work->blocker && !yoke_move_can_be_followed(work->blocker, station->unit, now_ns))
            continue;
        if (!yoke_coherence_claim(work->uses, work->use_count, &work->must_run)) {
            yoke_dispatcher_fail_for_memory(dispatcher);
            return NULL;
        }
        station->started++;
        work->job.started_ns = work->job.untimed ? 1 : yoke_dispatcher_now_ns(dispatcher);
        return remove_admitted(track, link);
    }
    return NULL;
}
