/* Read a trace of any version so far into a chronicle. docs/traces.md has the format.
 *
 * The metadata comes last, and only it tells whether the events should have made sense. So a fault
 * in an event is held back, and reported only if the file proves to be a trace that we know. */
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/context.h"
#include "report/record.h"
#include "runtime/trace.h"

#define MOST_EVENTS ((size_t)YOKE_TRACE_BLOCKS * YOKE_TRACE_BLOCK_EVENTS)
#define MOST_LANES 16384

enum { KEY_EVENTS, KEY_METADATA };
static const yoke_json_key document_keys[] = {
    YOKE_JSON_KEY("traceEvents"), YOKE_JSON_KEY("metadata"), {0}};

typedef struct {
    yoke_chronicle *chronicle;
    yoke_json json;
    yoke_record event, metadata;
    yoke_texts lane_keys; /* numbered as the chronicle's lanes are */
    yoke_list scratch;    /* char */
    bool has_events;
    bool memory_is_short;
    int64_t events_read;
    int64_t unknown_events, first_unknown_line;
    int64_t fault_line; /* 0 unless an event has a fault */
    char fault[256];
} reader;

/* --- Events. These leave their failures in the event's fault and in memory_is_short. */

static uint32_t number_in(reader *in, yoke_texts *texts, yoke_span text) {
    int64_t number = yoke_texts_number(texts, text);
    in->memory_is_short |= number < 0;
    return number < 0 ? 0 : (uint32_t)number;
}

static uint32_t name_of(reader *in, yoke_record *record, yoke_record_field field) {
    return number_in(in, &in->chronicle->texts, yoke_record_text(record, field));
}

static void append(reader *in, yoke_list *list, const void *items, size_t count, size_t size) {
    in->memory_is_short |= !yoke_list_append(list, items, count, size);
}

/* The event's lane, or the one that names its process. NULL on failure. */
static yoke_chronicle_lane *lane_of(reader *in, bool whole_process) {
    yoke_record *event = &in->event;
    yoke_list *lanes = &in->chronicle->lanes;
    const int64_t key[] = {yoke_record_count(event, YOKE_FIELD_PROCESS),
                           whole_process ? -1 : yoke_record_count(event, YOKE_FIELD_THREAD)};
    uint32_t number =
        number_in(in, &in->lane_keys, (yoke_span){(const char *)key, (const char *)(key + 2)});
    if (number == MOST_LANES)
        snprintf(event->fault, sizeof event->fault, "a trace has at most %d lanes", MOST_LANES);
    else if (number == lanes->count)
        append(in, lanes, &(yoke_chronicle_lane){key[0], key[1], .found = (uint16_t)number}, 1,
               sizeof(yoke_chronicle_lane));
    return number < lanes->count ? (yoke_chronicle_lane *)lanes->items + number : NULL;
}

static void add_name(reader *in, bool of_process) {
    yoke_chronicle_lane *lane = lane_of(in, of_process);
    if (lane)
        lane->name = name_of(in, &in->event, YOKE_FIELD_GIVEN_NAME);
}

static int64_t optional_count(yoke_record *record, yoke_record_field field) {
    return yoke_record_has(record, field) ? yoke_record_count(record, field) : 0;
}

static double optional_size(yoke_record *record, yoke_record_field field, double otherwise) {
    return yoke_record_has(record, field) ? yoke_record_number(record, field, 0, DBL_MAX)
                                          : otherwise;
}

static uint32_t link_name(reader *in) {
    static const char arrow[] = " \xe2\x86\x92 ";
    yoke_span source = yoke_record_text(&in->event, YOKE_FIELD_SOURCE);
    yoke_span target = yoke_record_text(&in->event, YOKE_FIELD_TARGET);
    in->scratch.count = 0;
    append(in, &in->scratch, source.begin, yoke_span_length(source), 1);
    append(in, &in->scratch, arrow, strlen(arrow), 1);
    append(in, &in->scratch, target.begin, yoke_span_length(target), 1);
    if (in->memory_is_short)
        return YOKE_NO_NAME;
    const char *name = in->scratch.items;
    return number_in(in, &in->chronicle->texts, (yoke_span){name, name + in->scratch.count});
}

static void add_work(reader *in, yoke_work_kind kind) {
    yoke_record *event = &in->event;
    const yoke_chronicle_lane *lane = lane_of(in, false);
    yoke_work work = {.lane = lane ? lane->found : 0, .kind = (uint8_t)kind};
    work.start = yoke_record_time(event, YOKE_FIELD_START);
    work.end = work.start + yoke_record_time(event, YOKE_FIELD_DURATION);
    work.name = kind == YOKE_WORK_COPY ? link_name(in) : name_of(in, event, YOKE_FIELD_NAME);
    if (kind == YOKE_WORK_TASK) {
        work.id = yoke_record_count(event, YOKE_FIELD_ID);
        work.detail = optional_count(event, YOKE_FIELD_AFTER);
        work.priority = (int32_t)yoke_record_number(event, YOKE_FIELD_PRIORITY, INT_MIN, INT_MAX);
    } else if (kind == YOKE_WORK_PIECE) {
        work.id = yoke_record_count(event, YOKE_FIELD_BEGIN);
        work.detail = yoke_record_count(event, YOKE_FIELD_END);
    } else {
        work.id = optional_count(event, YOKE_FIELD_TASK);
        work.detail = yoke_record_count(event, YOKE_FIELD_BYTES);
    }
    /* A wild guess is no reason to refuse the trace. */
    work.predicted =
        (float)fmin(1000 * optional_size(event, YOKE_FIELD_PREDICTED, 0), YOKE_LARGEST_WHOLE);
    work.flops = (float)fmin(optional_size(event, YOKE_FIELD_FLOPS, 0), FLT_MAX);
    append(in, &in->chronicle->work, &work, 1, sizeof work);
}

static void add_point(reader *in, bool starts) {
    yoke_record *event = &in->event;
    yoke_point point = {.time = yoke_record_time(event, YOKE_FIELD_START),
                        .order = (uint32_t)in->chronicle->points.count};
    point.name = name_of(in, event, starts ? YOKE_FIELD_PRECISION : YOKE_FIELD_NAME);
    point.number = yoke_record_count(event, starts ? YOKE_FIELD_COLUMNS : YOKE_FIELD_STEP);
    if (starts) {
        point.method = name_of(in, event, YOKE_FIELD_METHOD);
    } else {
        bool estimated = yoke_record_has(event, YOKE_FIELD_ESTIMATE);
        point.kind = estimated ? YOKE_POINT_ESTIMATE : YOKE_POINT_ERROR;
        point.error = optional_size(event, estimated ? YOKE_FIELD_ESTIMATE : YOKE_FIELD_ERROR, NAN);
        point.tolerance = optional_size(event, YOKE_FIELD_TOLERANCE, NAN);
    }
    append(in, &in->chronicle->points, &point, 1, sizeof point);
}

static bool event_is(const reader *in, const char *phase, yoke_record_field field,
                     const char *text) {
    return yoke_record_is(&in->event, YOKE_FIELD_PHASE, phase) &&
           yoke_record_is(&in->event, field, text);
}

static void add_event(reader *in) {
    yoke_record *event = &in->event;
    if (event_is(in, "X", YOKE_FIELD_CATEGORY, "task"))
        add_work(in, YOKE_WORK_TASK);
    else if (event_is(in, "X", YOKE_FIELD_CATEGORY, "loop"))
        add_work(in, YOKE_WORK_PIECE);
    else if (event_is(in, "X", YOKE_FIELD_CATEGORY, "copy"))
        add_work(in, YOKE_WORK_COPY);
    else if (event_is(in, "i", YOKE_FIELD_CATEGORY, "refinement"))
        add_point(in, true);
    else if (event_is(in, "C", YOKE_FIELD_CATEGORY, "refinement"))
        add_point(in, false);
    else if (event_is(in, "M", YOKE_FIELD_NAME, "process_name"))
        add_name(in, true);
    else if (event_is(in, "M", YOKE_FIELD_NAME, "thread_name"))
        add_name(in, false);
    else if (in->unknown_events++ == 0)
        in->first_unknown_line = event->line;
    if (in->chronicle->work.count + in->chronicle->points.count > MOST_EVENTS)
        snprintf(event->fault, sizeof event->fault, "a trace has at most %zu events", MOST_EVENTS);
}

static void hold_fault(reader *in, int64_t line, const char *fault) {
    in->fault_line = line;
    snprintf(in->fault, sizeof in->fault, "event %" PRId64 ": %s", in->events_read, fault);
}

static yoke_status read_event(void *argument, int key, yoke_json_type type) {
    (void)key;
    reader *in = argument;
    in->events_read++;
    if (!in->fault_line && type != YOKE_JSON_OBJECT)
        hold_fault(in, in->json.line, "it is not an object");
    if (in->fault_line)
        return yoke_json_skip(&in->json, type);
    YOKE_TRY(yoke_record_read(&in->event, YOKE_FIELD_NAME));
    add_event(in);
    if (in->event.fault[0])
        hold_fault(in, in->event.line, in->event.fault);
    return in->memory_is_short ? yoke_chronicle_fail_for_memory(in->chronicle) : YOKE_OK;
}

/* --- The document */

static yoke_status read_member(void *argument, int key, yoke_json_type type) {
    reader *in = argument;
    if (key == KEY_EVENTS && type == YOKE_JSON_ARRAY) {
        in->has_events = true;
        return yoke_json_array(&in->json, read_event, in);
    }
    if (key == KEY_METADATA && type == YOKE_JSON_OBJECT)
        return yoke_record_read(&in->metadata, YOKE_FIELD_FORMAT);
    return yoke_json_skip(&in->json, type);
}

static yoke_status fail_as_foreign(const reader *in, int64_t line, const char *reason) {
    return yoke_scanner_fail(in->json.scanner, line,
                             "not a Yoke trace: %s; record one with --trace FILE", reason);
}

static yoke_status check_opening(reader *in) {
    yoke_span head = in->json.scanner->window;
    if (yoke_span_starts(head, "\xff\xfe") || yoke_span_starts(head, "\xfe\xff"))
        return yoke_scanner_fail(in->json.scanner, 0, "it is UTF-16 text; save it as UTF-8");
    if (head.begin == head.end)
        return fail_as_foreign(in, 0, "the file is empty");
    yoke_json_type type = YOKE_JSON_NULL;
    yoke_status status = yoke_json_peek(&in->json, &type);
    if (status == YOKE_ERR_FORMAT || (status == YOKE_OK && type != YOKE_JSON_OBJECT))
        return fail_as_foreign(in, in->json.line, "it does not start with a JSON object");
    return status;
}

static yoke_status use_metadata(reader *in) {
    yoke_record *metadata = &in->metadata;
    yoke_trace_summary *summary = &in->chronicle->summary;
    if (!yoke_record_is(metadata, YOKE_FIELD_FORMAT, "yoke-trace"))
        return fail_as_foreign(in, metadata->line, "no \"metadata\" says so");
    const int64_t version = yoke_record_count(metadata, YOKE_FIELD_FORMAT_VERSION);
    if (version > YOKE_TRACE_VERSION)
        return yoke_scanner_fail(in->json.scanner, metadata->line,
                                 "the trace has format version %" PRId64 ", but Yoke " YOKE_VERSION
                                 " reads only up to %d; use a newer Yoke",
                                 version, YOKE_TRACE_VERSION);
    summary->format_version =
        (int)yoke_record_number(metadata, YOKE_FIELD_FORMAT_VERSION, 1, YOKE_TRACE_VERSION);
    summary->dropped_events = yoke_record_count(metadata, YOKE_FIELD_DROPPED_EVENTS);
    summary->simulated = yoke_record_flag(metadata, YOKE_FIELD_SIMULATED);
    in->chronicle->yoke_version = name_of(in, metadata, YOKE_FIELD_YOKE_VERSION);
    if (metadata->fault[0])
        return yoke_scanner_fail(in->json.scanner, metadata->line, "metadata: %s", metadata->fault);
    return in->memory_is_short ? yoke_chronicle_fail_for_memory(in->chronicle) : YOKE_OK;
}

static yoke_status read_document(reader *in) {
    static const char empty[] = "";
    if (yoke_texts_number(&in->chronicle->texts, (yoke_span){empty, empty}) != YOKE_NO_NAME)
        return yoke_chronicle_fail_for_memory(in->chronicle);
    YOKE_TRY(check_opening(in));
    YOKE_TRY(yoke_json_object(&in->json, document_keys, read_member, in));
    YOKE_TRY(yoke_json_end(&in->json));
    YOKE_TRY(use_metadata(in));
    if (!in->has_events)
        return yoke_scanner_fail(in->json.scanner, 0, "the trace has no list \"traceEvents\"");
    if (in->fault_line)
        return yoke_scanner_fail(in->json.scanner, in->fault_line, "%s", in->fault);
    if (in->unknown_events > 0)
        yoke_warn(in->chronicle->context,
                  "%s: events of kinds that Yoke does not write are left out: %" PRId64
                  ", the first on line %" PRId64,
                  in->chronicle->path, in->unknown_events, in->first_unknown_line);
    return YOKE_OK;
}

yoke_status yoke_chronicle_read(yoke_chronicle *chronicle) {
    reader in = {.chronicle = chronicle, .json.line = 1};
    in.event = in.metadata = (yoke_record){.json = &in.json, .chronicle = chronicle};
    YOKE_TRY(yoke_scanner_create(chronicle->context, chronicle->path, &in.json.scanner));
    yoke_status status = read_document(&in);
    yoke_scanner_destroy(in.json.scanner);
    yoke_texts_destroy(&in.lane_keys);
    free(in.event.bytes.items);
    free(in.metadata.bytes.items);
    free(in.scratch.items);
    return status;
}
