/* Calling the library without the GIL, in a way that Ctrl-C can stop. */
#ifndef YOKE_PYTHON_JOBS_H
#define YOKE_PYTHON_JOBS_H

#include "sessions.h"

/* It may run on any thread, and must not use Python's API. */
typedef yoke_status (*job_function)(yoke_context *context, void *argument);

/* For work whose length is not known. */
#define LONG_JOB ((job_size){.flops = 1e10})

/* Run a job in a session that is the caller's. Then issue its warnings, and raise its error. */
bool job_run(session *self, job_function function, void *argument);

/* The same in any session with these settings. */
bool job_run_anywhere(PyObject *settings, job_size size, job_function function, void *argument);

/* Wait for a semaphore that another user of the session will post. Signal handlers run meanwhile,
 * and an exception from one ends the wait. */
bool job_wait(const session *self, sem_t *semaphore);

/* Python runs signal handlers on its main thread alone. Setting it needs no GIL. */
bool job_find_main_thread(void);
void job_set_main_thread(pthread_t thread);

#endif
