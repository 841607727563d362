#include "runtime/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/runtime.h"

yoke_status yoke_task_fail(yoke_worker *worker, yoke_status status, const char *format, ...) {
    yoke_note *note = &worker->note;
    va_list values;
    va_start(values, format);
    vsnprintf(note->message, sizeof note->message, format, values);
    va_end(values);
    note->serial++;
    note->status = status;
    /* Outside tasks and loops there is nothing to pass it on. */
    if (worker->depth == 0)
        yoke_fail(worker->runtime->context, status, "%s", note->message);
    return status;
}

void yoke_failure_record(yoke_failure *failure, yoke_status status, const char *message) {
    yoke_status none = YOKE_OK;
    if (atomic_compare_exchange_strong(&failure->status, &none, status))
        memcpy(failure->message, message, strlen(message) + 1);
}

void yoke_failure_record_return(yoke_failure *failure, yoke_worker *worker, unsigned serial,
                                yoke_status status, const char *kind, const char *name) {
    if (worker->note.serial == serial || worker->note.status != status)
        yoke_task_fail(worker, status, "%s '%s' failed: %s", kind, name, yoke_status_text(status));
    yoke_failure_record(failure, status, worker->note.message);
}
