#include "runtime/dispatch/moves.h"

#include <stdlib.h>

#include "runtime/dispatch/blocks.h"
#include "runtime/dispatch/dispatcher.h"

/* Long moves from one accelerator to its peers take turns. Sharing the link would make all of them
 * late, while one that ends early can pass the data on. */
#define LONG_MOVE_BYTES ((int64_t)4 << 20)

/* The host can feed about this many links at full speed. */
#define HOST_LINKS 4

#define LONGEST_FOLLOWED_NS 250000

static yoke_dispatcher *dispatcher_of(const yoke_block *block) {
    return block->directory->dispatcher;
}

int64_t yoke_copy_estimate_ns(const yoke_block *source, const yoke_block *target, int64_t bytes) {
    int unit = target->unit == YOKE_HOST ? source->unit : target->unit;
    const yoke_unit *device = &dispatcher_of(source)->fleet.units[unit];
    if (source->unit == target->unit) {
        double bandwidth = device->rates.memory_bandwidth;
        return bandwidth > 0 ? (int64_t)(2e9 * (double)bytes / bandwidth) : 0;
    }
    yoke_link link = yoke_link_between(source, target);
    return (int64_t)(yoke_timings_estimate_copy(device->timings, link, (double)bytes).seconds *
                     1e9);
}

int64_t yoke_move_forecast(const yoke_block *source, const yoke_block *target, int64_t bytes,
                           int64_t from_ns) {
    if (source->unit != target->unit)
        from_ns = yoke_max(from_ns, dispatcher_of(source)->stations[source->unit]->sends_until_ns);
    return from_ns + yoke_copy_estimate_ns(source, target, bytes);
}

yoke_move *yoke_move_create(yoke_block *source, yoke_block *target, int64_t begin,
                            const yoke_urgency *urgency) {
    yoke_move *move = malloc(sizeof *move);
    if (!move)
        return NULL;
    yoke_station *const *stations = dispatcher_of(source)->stations;
    yoke_track *track = target->unit == YOKE_HOST
                            ? &stations[source->unit]->tracks[YOKE_LANE_DOWNLOAD]
                            : &stations[target->unit]->tracks[YOKE_LANE_UPLOAD];
    *move = (yoke_move){source, target, begin, begin, *urgency, .track = track};
    return move;
}

static void enqueue(yoke_move *move) {
    yoke_track *track = move->track;
    yoke_move *previous = track->latest ? track->latest : track->last;
    while (previous && previous->next &&
           !yoke_is_more_urgent(&move->urgency, &previous->next->urgency))
        previous = previous->next;
    while (previous && yoke_is_more_urgent(&move->urgency, &previous->urgency))
        previous = previous->previous;
    track->latest = move;
    move->previous = previous;
    move->next = previous ? previous->next : track->first;
    *(previous ? &previous->next : &track->first) = move;
    *(move->next ? &move->next->previous : &track->last) = move;
    move->state = YOKE_MOVE_QUEUED;
}

void yoke_move_dequeue(yoke_move *move) {
    *(move->previous ? &move->previous->next : &move->track->first) = move->next;
    *(move->next ? &move->next->previous : &move->track->last) = move->previous;
    if (move->track->latest == move)
        move->track->latest = move->previous;
    move->state = YOKE_MOVE_TAKEN;
}

void yoke_move_hasten(yoke_move *move, const yoke_urgency *urgency) {
    for (; move && yoke_is_more_urgent(urgency, &move->urgency); move = move->blocker) {
        move->urgency = *urgency;
        if (move->state == YOKE_MOVE_QUEUED) {
            yoke_move_dequeue(move);
            enqueue(move);
        }
    }
}

/* The last of the moves that are still filling its source. If one has failed, so has this. */
static yoke_move *awaited_by(yoke_move *move) {
    yoke_move *last = NULL;
    YOKE_EACH_SEGMENT(segment, move->source->directory, move->begin, move->end) {
        const yoke_holding *holding = yoke_holding_of(segment, move->source);
        move->failed |= !holding->valid;
        if (holding->arriving && (!last || holding->arriving->due_ns >= last->due_ns))
            last = holding->arriving;
    }
    return last;
}

static void wait_or_queue(yoke_move *move, yoke_move *blocker) {
    move->blocker = blocker;
    if (blocker) {
        move->next = blocker->blocked;
        blocker->blocked = move;
        yoke_move_hasten(blocker, &move->urgency);
    } else {
        enqueue(move);
        yoke_bell_ring(&move->track->bell);
    }
}

/* Returns what a long move to a peer waits for first. The stages of one copy share a turn. */
static yoke_move *take_turn(yoke_station *sender, yoke_move *move, yoke_move *blocker) {
    if (sender->last_sent && sender->last_sent->track != move->track)
        sender->turn_after = sender->last_sent;
    sender->last_sent = move;
    yoke_move *earlier = sender->turn_after;
    return earlier && !yoke_is_more_urgent(&move->urgency, &earlier->urgency) ? earlier : blocker;
}

void yoke_move_submit(yoke_move *move, int64_t earliest_ns) {
    yoke_dispatcher *dispatcher = dispatcher_of(move->source);
    yoke_station *sender = dispatcher->stations[move->source->unit];
    int64_t bytes = yoke_move_bytes(move);
    yoke_block_pin(move->source);
    yoke_block_pin(move->target);
    move->track->backlog += bytes;
    dispatcher->moves++;

    yoke_move *blocker = awaited_by(move);
    int64_t from_ns = yoke_max(earliest_ns, blocker ? blocker->due_ns : 0);
    move->due_ns = yoke_move_forecast(move->source, move->target, bytes, from_ns);
    sender->sending++;
    if (sender->unit == YOKE_HOST) {
        int64_t length_ns = yoke_copy_estimate_ns(move->source, move->target, bytes);
        sender->sends_until_ns = move->due_ns - length_ns + length_ns / HOST_LINKS;
    } else if (sender->unit != move->target->unit) {
        sender->sends_until_ns = move->due_ns;
        if (move->target->unit != YOKE_HOST && bytes >= LONG_MOVE_BYTES) {
            blocker = take_turn(sender, move, blocker);
        }
    }
    wait_or_queue(move, blocker);
}

bool yoke_move_can_be_followed(const yoke_move *move, int unit, int64_t now_ns) {
    return move->state == YOKE_MOVE_ISSUED && unit != YOKE_HOST && move->target->unit == unit &&
           move->source->unit != unit && move->due_ns - now_ns <= LONGEST_FOLLOWED_NS;
}

/* Have the jobs that wait for a move look again. */
static void alert_watchers(const yoke_move *move, bool has_ended) {
    yoke_dispatcher *dispatcher = dispatcher_of(move->source);
    for (yoke_unit_set left = move->watchers; left; left &= left - 1) {
        yoke_station *station = dispatcher->stations[yoke_first_unit(left)];
        yoke_station_touch(station);
        for (int lane = YOKE_LANE_COMPUTE; lane <= YOKE_LANE_URGENT; lane++)
            for (yoke_work *work = station->tracks[lane].admitted; work; work = work->next) {
                if (work->blocker != move)
                    continue;
                work->blocker = has_ended ? NULL : work->blocker;
                yoke_bell_ring(&station->tracks[lane].bell);
            }
    }
}

void yoke_move_issued(yoke_move *move, unsigned flight) {
    if (move->failed)
        return;
    move->state = YOKE_MOVE_ISSUED;
    move->flight = flight;
    if (move->target->unit != YOKE_HOST)
        alert_watchers(move, false);
}

/* In the order in which they came, which is the reverse of the list's. */
static void release_blocked(const yoke_move *move) {
    yoke_move *first = NULL;
    for (yoke_move *blocked = move->blocked, *next; blocked; blocked = next) {
        next = blocked->next;
        blocked->next = first;
        first = blocked;
    }
    for (yoke_move *next; first; first = next) {
        next = first->next;
        wait_or_queue(first, awaited_by(first));
    }
}

void yoke_move_end(yoke_move *move) {
    yoke_dispatcher *dispatcher = dispatcher_of(move->source);
    yoke_directory *directory = move->source->directory;
    YOKE_EACH_SEGMENT(segment, directory, move->begin, move->end) {
        yoke_holding *holding = yoke_holding_of(segment, move->target);
        holding->arriving = NULL;
        /* If a job has claimed it, garbage is better than copies that may differ. */
        if (move->failed && !yoke_is_only_holder(segment, move->target))
            yoke_holding_set(segment, holding, false);
    }
    yoke_directory_tidy(directory, move->begin, move->end);
    release_blocked(move);
    alert_watchers(move, true);

    yoke_station *sender = dispatcher->stations[move->source->unit];
    if (--sender->sending == 0)
        sender->sends_until_ns = 0;
    if (sender->last_sent == move)
        sender->last_sent = NULL;
    if (sender->turn_after == move)
        sender->turn_after = NULL;
    move->track->backlog -= yoke_move_bytes(move);
    yoke_station_touch(sender);
    yoke_station_touch(dispatcher->stations[move->target->unit]);
    yoke_block_unpin(move->source);
    yoke_block_unpin(move->target);
    free(move);
    if (--dispatcher->moves == 0)
        yoke_bell_ring(&dispatcher->caller_bell);
}

int64_t yoke_fleet_backlog(const yoke_fleet *fleet, int unit, bool towards) {
    const yoke_station *station = fleet->dispatcher->stations[unit];
    return station->tracks[towards ? YOKE_LANE_UPLOAD : YOKE_LANE_DOWNLOAD].backlog;
}
