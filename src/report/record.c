#include "report/record.h"

#include <math.h>
#include <stdio.h>

#include "base/context.h"

/* Each of the three lists is ended by the row that is left empty. */
static const yoke_json_key keys[YOKE_METADATA_FIELDS_END + 1] = {
    [YOKE_FIELD_NAME] = YOKE_JSON_KEY("name"),
    [YOKE_FIELD_PHASE] = YOKE_JSON_KEY("ph"),
    [YOKE_FIELD_PROCESS] = YOKE_JSON_KEY("pid"),
    [YOKE_FIELD_THREAD] = YOKE_JSON_KEY("tid"),
    [YOKE_FIELD_START] = YOKE_JSON_KEY("ts"),
    [YOKE_FIELD_DURATION] = YOKE_JSON_KEY("dur"),
    [YOKE_FIELD_CATEGORY] = YOKE_JSON_KEY("cat"),
    [YOKE_FIELD_ARGUMENTS] = YOKE_JSON_KEY("args"),
    [YOKE_FIELD_ID] = YOKE_JSON_KEY("id"),
    [YOKE_FIELD_PRIORITY] = YOKE_JSON_KEY("priority"),
    [YOKE_FIELD_AFTER] = YOKE_JSON_KEY("after"),
    [YOKE_FIELD_BEGIN] = YOKE_JSON_KEY("begin"),
    [YOKE_FIELD_END] = YOKE_JSON_KEY("end"),
    [YOKE_FIELD_PREDICTED] = YOKE_JSON_KEY("predicted"),
    [YOKE_FIELD_FLOPS] = YOKE_JSON_KEY("flops"),
    [YOKE_FIELD_BYTES] = YOKE_JSON_KEY("bytes"),
    [YOKE_FIELD_SOURCE] = YOKE_JSON_KEY("source"),
    [YOKE_FIELD_TARGET] = YOKE_JSON_KEY("target"),
    [YOKE_FIELD_TASK] = YOKE_JSON_KEY("task"),
    [YOKE_FIELD_GIVEN_NAME] = YOKE_JSON_KEY("name"),
    [YOKE_FIELD_COLUMNS] = YOKE_JSON_KEY("columns"),
    [YOKE_FIELD_PRECISION] = YOKE_JSON_KEY("precision"),
    [YOKE_FIELD_METHOD] = YOKE_JSON_KEY("method"),
    [YOKE_FIELD_STEP] = YOKE_JSON_KEY("step"),
    [YOKE_FIELD_ERROR] = YOKE_JSON_KEY("error"),
    [YOKE_FIELD_ESTIMATE] = YOKE_JSON_KEY("estimate"),
    [YOKE_FIELD_TOLERANCE] = YOKE_JSON_KEY("tolerance"),
    [YOKE_FIELD_FORMAT] = YOKE_JSON_KEY("format"),
    [YOKE_FIELD_FORMAT_VERSION] = YOKE_JSON_KEY("format_version"),
    [YOKE_FIELD_YOKE_VERSION] = YOKE_JSON_KEY("yoke_version"),
    [YOKE_FIELD_SIMULATED] = YOKE_JSON_KEY("simulated"),
    [YOKE_FIELD_DROPPED_EVENTS] = YOKE_JSON_KEY("dropped_events"),
};

static yoke_status read_field(void *argument, int key, yoke_json_type type);

static yoke_status read_fields(yoke_record *record, yoke_record_field first) {
    const yoke_record_field outer = record->first;
    record->first = first;
    yoke_status status = yoke_json_object(record->json, &keys[first], read_field, record);
    record->first = outer;
    return status;
}

static yoke_status keep_string(yoke_record *record, yoke_field_value *value) {
    yoke_span text = {0};
    YOKE_TRY(yoke_json_string(record->json, &text));
    value->begin = record->bytes.count;
    if (!yoke_list_append(&record->bytes, text.begin, yoke_span_length(text), 1))
        return yoke_chronicle_fail_for_memory(record->chronicle);
    value->end = record->bytes.count;
    return YOKE_OK;
}

static yoke_status read_field(void *argument, int key, yoke_json_type type) {
    yoke_record *record = argument;
    const yoke_record_field field = record->first + key;
    yoke_field_value *value = &record->values[field];
    value->type = type;
    record->present |= (uint64_t)(type != YOKE_JSON_NULL) << field;
    if (type == YOKE_JSON_NUMBER)
        return yoke_json_number(record->json, &value->number);
    if (type == YOKE_JSON_STRING)
        return keep_string(record, value);
    if (type == YOKE_JSON_OBJECT && field == YOKE_FIELD_ARGUMENTS)
        return read_fields(record, YOKE_FIELD_ID);
    return yoke_json_skip(record->json, type);
}

yoke_status yoke_record_read(yoke_record *record, yoke_record_field first) {
    record->line = record->json->line;
    record->present = 0;
    record->bytes.count = 0;
    record->fault[0] = '\0';
    return read_fields(record, first);
}

static bool has_type(const yoke_record *record, yoke_record_field field, yoke_json_type type) {
    return yoke_record_has(record, field) && record->values[field].type == type;
}

static void find_fault(yoke_record *record, yoke_record_field field, const char *expected) {
    if (record->fault[0])
        return;
    if (yoke_record_has(record, field))
        snprintf(record->fault, sizeof record->fault, "\"%s\" is not %s", keys[field].text,
                 expected);
    else
        snprintf(record->fault, sizeof record->fault, "\"%s\" is missing", keys[field].text);
}

static yoke_span string_of(const yoke_record *record, yoke_record_field field) {
    const char *bytes = record->bytes.items;
    return (yoke_span){bytes + record->values[field].begin, bytes + record->values[field].end};
}

bool yoke_record_is(const yoke_record *record, yoke_record_field field, const char *text) {
    if (!has_type(record, field, YOKE_JSON_STRING))
        return false;
    yoke_span held = string_of(record, field);
    return yoke_span_length(held) == strlen(text) && memcmp(held.begin, text, strlen(text)) == 0;
}

yoke_span yoke_record_text(yoke_record *record, yoke_record_field field) {
    if (has_type(record, field, YOKE_JSON_STRING))
        return string_of(record, field);
    find_fault(record, field, "a string");
    return (yoke_span){record->fault, record->fault};
}

static double checked(yoke_record *record, yoke_record_field field, double least, double most,
                      const char *expected) {
    const double number = record->values[field].number;
    if (has_type(record, field, YOKE_JSON_NUMBER) && number >= least && number <= most)
        return number;
    find_fault(record, field, expected);
    return 0;
}

double yoke_record_number(yoke_record *record, yoke_record_field field, double least, double most) {
    return checked(record, field, least, most, "a number within its range");
}

int64_t yoke_record_count(yoke_record *record, yoke_record_field field) {
    static const char expected[] = "a whole number from 0";
    const double number = checked(record, field, 0, INFINITY, expected);
    if (number >= (double)YOKE_LARGEST_WHOLE)
        return YOKE_LARGEST_WHOLE;
    if (number != (double)(int64_t)number)
        find_fault(record, field, expected);
    return (int64_t)number;
}

bool yoke_record_flag(yoke_record *record, yoke_record_field field) {
    const bool set = has_type(record, field, YOKE_JSON_TRUE);
    if (!set && yoke_record_has(record, field) && !has_type(record, field, YOKE_JSON_FALSE))
        find_fault(record, field, "true or false");
    return set;
}

int64_t yoke_record_time(yoke_record *record, yoke_record_field field) {
    return llrint(1000 * checked(record, field, 0, 4.32e12, "a time from 0 to 50 days"));
}
