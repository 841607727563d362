/* The members of one event of a trace, or of its metadata, with those of its "args". */
#ifndef YOKE_REPORT_RECORD_H
#define YOKE_REPORT_RECORD_H

#include "formats/json_stream.h"
#include "report/chronicle.h"

typedef enum {
    /* Of an event. */
    YOKE_FIELD_NAME,
    YOKE_FIELD_PHASE,
    YOKE_FIELD_PROCESS,
    YOKE_FIELD_THREAD,
    YOKE_FIELD_START,
    YOKE_FIELD_DURATION,
    YOKE_FIELD_CATEGORY,
    YOKE_FIELD_ARGUMENTS,
    YOKE_EVENT_FIELDS_END,
    /* Of its arguments. */
    YOKE_FIELD_ID,
    YOKE_FIELD_PRIORITY,
    YOKE_FIELD_AFTER,
    YOKE_FIELD_BEGIN,
    YOKE_FIELD_END,
    YOKE_FIELD_PREDICTED,
    YOKE_FIELD_FLOPS,
    YOKE_FIELD_BYTES,
    YOKE_FIELD_SOURCE,
    YOKE_FIELD_TARGET,
    YOKE_FIELD_TASK,
    YOKE_FIELD_GIVEN_NAME,
    YOKE_FIELD_COLUMNS,
    YOKE_FIELD_PRECISION,
    YOKE_FIELD_METHOD,
    YOKE_FIELD_STEP,
    YOKE_FIELD_ERROR,
    YOKE_FIELD_ESTIMATE,
    YOKE_FIELD_TOLERANCE,
    YOKE_ARGUMENT_FIELDS_END,
    /* Of the metadata. */
    YOKE_FIELD_FORMAT,
    YOKE_FIELD_FORMAT_VERSION,
    YOKE_FIELD_YOKE_VERSION,
    YOKE_FIELD_SIMULATED,
    YOKE_FIELD_DROPPED_EVENTS,
    YOKE_METADATA_FIELDS_END,
} yoke_record_field;

typedef struct {
    yoke_json_type type;
    double number;
    size_t begin, end; /* of a string, among the record's bytes */
} yoke_field_value;

/* Start with json and chronicle, and zeros. Free bytes.items at the end. */
typedef struct {
    yoke_json *json;
    const yoke_chronicle *chronicle;
    int64_t line;     /* where it starts */
    uint64_t present; /* a bit for each field that is there and not null */
    yoke_field_value values[YOKE_METADATA_FIELDS_END];
    yoke_list bytes;
    yoke_record_field first; /* of the object being read */
    char fault[160];         /* the first that the accessors below have found, or "" */
} yoke_record;

/* Read the next object, whose fields start at YOKE_FIELD_NAME or at YOKE_FIELD_FORMAT. */
yoke_status yoke_record_read(yoke_record *record, yoke_record_field first);

static inline bool yoke_record_has(const yoke_record *record, yoke_record_field field) {
    return record->present >> field & 1;
}

/* Whether the field is there and is that string. */
bool yoke_record_is(const yoke_record *record, yoke_record_field field, const char *text);

/* A field that is missing or wrong leaves a fault, and gives the empty text or 0. */
yoke_span yoke_record_text(yoke_record *record, yoke_record_field field);
double yoke_record_number(yoke_record *record, yoke_record_field field, double least, double most);

/* A whole number from 0. Any above YOKE_LARGEST_WHOLE gives that. */
int64_t yoke_record_count(yoke_record *record, yoke_record_field field);

/* False if it is absent. */
bool yoke_record_flag(yoke_record *record, yoke_record_field field);

/* Microseconds, as nanoseconds. */
int64_t yoke_record_time(yoke_record *record, yoke_record_field field);

#endif
