/* Each worker fills blocks of its own, so recording takes no lock and never allocates. The file
 * has one complete ("X") event for each record, a process for the device and a thread for each
 * worker. Times are printed from integers, so the locale cannot change them. */
#include "runtime/trace.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/runtime.h"
#include "runtime/task.h"

#define FORMAT_VERSION 1

/* More than any one call of print() writes. */
#define LONGEST_PRINT 256

typedef struct {
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    int64_t begin; /* a piece's range; for a task, minus its sequence number and its priority */
    int64_t end;
} event;

typedef struct yoke_trace_block {
    struct yoke_trace_block *next;
    int count;
    event events[YOKE_TRACE_BLOCK_EVENTS];
} block;

yoke_status yoke_trace_create(yoke_runtime *runtime, const char *path) {
    yoke_trace *trace = &runtime->trace;
    YOKE_TRY(yoke_file_check(runtime->context, path));
    trace->blocks = calloc(YOKE_TRACE_BLOCKS, sizeof *trace->blocks);
    trace->path = trace->blocks ? strdup(path) : NULL;
    if (!trace->path)
        return yoke_fail(runtime->context, YOKE_ERR_MEMORY, "not enough memory for a trace");
    trace->origin_ns = yoke_clock_ns();
    trace->seen_when_written = -1;
    trace->process = getpid();
    return YOKE_OK;
}

static bool extend_lane(yoke_trace *trace, yoke_trace_lane *lane) {
    if (atomic_load(&trace->blocks_taken) >= YOKE_TRACE_BLOCKS)
        return false;
    int index = atomic_fetch_add(&trace->blocks_taken, 1);
    if (index >= YOKE_TRACE_BLOCKS)
        return false;
    *(lane->last ? &lane->last->next : &lane->first) = &trace->blocks[index];
    lane->last = &trace->blocks[index];
    return true;
}

void yoke_trace_piece(yoke_worker *worker, const char *name, int64_t begin, int64_t end,
                      int64_t start_ns) {
    yoke_trace_lane *lane = &worker->lane;
    int64_t end_ns = yoke_clock_ns();
    lane->seen++;
    bool has_room = lane->last && lane->last->count < YOKE_TRACE_BLOCK_EVENTS;
    if (has_room || extend_lane(&worker->runtime->trace, lane))
        lane->last->events[lane->last->count++] = (event){name, start_ns, end_ns, begin, end};
}

void yoke_trace_task(yoke_worker *worker, const yoke_node *node, int64_t start_ns) {
    yoke_trace_piece(worker, node->name, -(int64_t)node->sequence, node->priority, start_ns);
}

typedef struct {
    yoke_file file;
    yoke_status status;
    size_t length;
    char buffer[1 << 15];
} writer;

static void flush(writer *out) {
    if (out->status == YOKE_OK)
        out->status = yoke_file_write(&out->file, out->buffer, out->length);
    out->length = 0;
}

static char *room(writer *out) {
    if (out->length + LONGEST_PRINT > sizeof out->buffer)
        flush(out);
    return out->buffer + out->length;
}

YOKE_PRINTF(2, 3) static void print(writer *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *end = room(out);
    out->length += (size_t)vsnprintf(end, LONGEST_PRINT, format, values);
    va_end(values);
}

/* The length of the UTF-8 character at text, or 0 if it is malformed (RFC 3629). */
static size_t character_length(const unsigned char *text) {
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc2 || text[0] > 0xf4)
        return 0;
    size_t length = 2 + (size_t)(text[0] >= 0xe0) + (size_t)(text[0] >= 0xf0);
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    return overlong || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

static void print_escaped(writer *out, const char *name) {
    for (const unsigned char *text = (const unsigned char *)name; *text;) {
        size_t length = character_length(text);
        if (length == 0 || *text < ' ' || *text == '"' || *text == '\\') {
            print(out, "\\u%04x", length == 0 ? 0xfffdU : *text);
            text++;
        } else {
            memcpy(room(out), text, length);
            out->length += length;
            text += length;
        }
    }
}

static void print_event(writer *out, const event *record, int lane, int64_t origin_ns) {
    int64_t start_ns = record->start_ns - origin_ns;
    int64_t length_ns = record->end_ns - record->start_ns;
    print(out, ",\n{\"name\":\"");
    print_escaped(out, record->name);
    print(out,
          "\",\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64 ".%03d,",
          lane, start_ns / 1000, (int)(start_ns % 1000), length_ns / 1000, (int)(length_ns % 1000));
    if (record->begin < 0)
        print(out, "\"cat\":\"task\",\"args\":{\"id\":%" PRId64 ",\"priority\":%" PRId64 "}}",
              -record->begin, record->end);
    else
        print(out, "\"cat\":\"loop\",\"args\":{\"begin\":%" PRId64 ",\"end\":%" PRId64 "}}",
              record->begin, record->end);
}

/* Returns the number of events. */
static int64_t print_lane(writer *out, const yoke_worker *worker) {
    int lane = worker->index + 1; /* Perfetto keeps thread 0 for the kernel's idle task */
    print(out,
          ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%d,"
          "\"args\":{\"name\":\"cpu worker %d\"}}",
          lane, worker->index);
    int64_t printed = 0;
    for (const block *part = worker->lane.first; part && out->status == YOKE_OK; part = part->next)
        for (int index = 0; index < part->count; index++, printed++)
            print_event(out, &part->events[index], lane, worker->runtime->trace.origin_ns);
    return printed;
}

static int64_t count_seen(const yoke_runtime *runtime) {
    int64_t seen = 0;
    for (int index = 0; index < runtime->threads; index++)
        seen += runtime->workers[index].lane.seen;
    return seen;
}

static yoke_status write_file(yoke_runtime *runtime) {
    yoke_trace *trace = &runtime->trace;
    int64_t dropped = trace->seen_when_written = count_seen(runtime);
    writer out = {0};
    YOKE_TRY(yoke_file_create(runtime->context, trace->path, &out.file));
    print(&out, "{\"traceEvents\":[\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"tid\":1,"
                "\"args\":{\"name\":\"cpu\"}}");
    for (int index = 0; index < runtime->threads; index++)
        dropped -= print_lane(&out, &runtime->workers[index]);
    print(&out,
          "\n],\n\"metadata\":{\"format\":\"yoke-trace\","
          "\"format_version\":%d,\"yoke_version\":\"%s\",\"threads\":%d,"
          "\"dropped_events\":%" PRId64 "}}\n",
          FORMAT_VERSION, YOKE_VERSION, runtime->threads, dropped);
    flush(&out);
    YOKE_TRY(yoke_file_finish(&out.file, out.status));
    if (dropped > 0)
        yoke_warn(runtime->context, "the trace holds %d events at most; it lacks the last %" PRId64,
                  YOKE_TRACE_BLOCKS * YOKE_TRACE_BLOCK_EVENTS, dropped);
    return YOKE_OK;
}

yoke_status yoke_context_write_trace(yoke_context *context) {
    yoke_runtime *runtime = context->runtime;
    if (!runtime->trace.path)
        return YOKE_OK;
    YOKE_TRY(yoke_tasks_drain(runtime, "yoke_context_write_trace"));
    return write_file(runtime);
}

void yoke_trace_finish(yoke_runtime *runtime) {
    yoke_trace *trace = &runtime->trace;
    /* A forked child must not replace its parent's file unasked. */
    bool due = trace->path && trace->process == getpid() &&
               trace->seen_when_written != count_seen(runtime);
    if (due && write_file(runtime) != YOKE_OK)
        yoke_warn(runtime->context, "%s", runtime->context->error);
    free(trace->path);
    free(trace->blocks);
}
