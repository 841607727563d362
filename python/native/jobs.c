/* Python's signal handlers run only when the main thread asks for them. So that thread hands a long
 * job to a new one, and keeps asking while it waits. If a handler raises, the job is cancelled. No
 * handler is ever installed. */
#include "jobs.h"

#include <signal.h>

/* A shorter job keeps the GIL: it takes microseconds, and getting the GIL back can take 5 ms. */
#define LEAST_FLOPS_TO_RELEASE 1e5
/* A shorter job ends before anybody would notice, and would feel the cost of a thread. */
#define LEAST_FLOPS_TO_WATCH 2e9
/* A signal ends a wait at once, unless it goes to another thread. */
#define POLL_NANOSECONDS 50000000
/* The caller's part of the work runs on the new thread, so it gets what the workers get. */
#define STACK_BYTES ((size_t)8 << 20)

typedef struct {
    session *session;
    job_function function;
    void *argument;
    yoke_status status;
    sem_t ended;
} job;

static pthread_t main_thread;

void job_set_main_thread(pthread_t thread) {
    main_thread = thread;
}

bool job_find_main_thread(void) {
    PyObject *find = import_from("threading", "main_thread");
    PyObject *thread = find ? PyObject_CallNoArgs(find) : NULL;
    PyObject *identity = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (identity)
        main_thread = (pthread_t)PyLong_AsUnsignedLong(identity);
    Py_XDECREF(identity);
    Py_XDECREF(thread);
    Py_XDECREF(find);
    return !PyErr_Occurred();
}

static bool wait_briefly(sem_t *semaphore) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const long nanoseconds = deadline.tv_nsec + POLL_NANOSECONDS;
    deadline.tv_sec += nanoseconds / 1000000000;
    deadline.tv_nsec = nanoseconds % 1000000000;
    PyThreadState *thread = PyEval_SaveThread();
    const bool posted = sem_timedwait(semaphore, &deadline) == 0;
    PyEval_RestoreThread(thread);
    return posted;
}

bool job_wait(const session *self, sem_t *semaphore) {
    while (!wait_briefly(semaphore)) {
        if (PyErr_CheckSignals() < 0)
            return false;
        if (self->is_lost) {
            PyErr_SetString(PyExc_RuntimeError,
                            "a signal handler forked, and the call stayed with the parent");
            return false;
        }
    }
    return true;
}

static void compute(job *work) {
    yoke_context *context = work->session->context;
    work->status = work->function(context, work->argument);
    if (work->status == YOKE_OK && work->session->is_traced && !work->session->is_inherited)
        work->status = yoke_context_write_trace(context);
}

static void *compute_and_post(void *work) {
    compute(work);
    sem_post(&((job *)work)->ended);
    return NULL;
}

/* The thread takes no signal but those of its own faults. Sets no exception. */
static bool start_thread(job *work, pthread_t *thread) {
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t blocked;
    sigset_t original;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &original);
    const int error = pthread_create(thread, &attributes, compute_and_post, work);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

static bool watch(job *work, pthread_t thread) {
    session *self = work->session;
    const bool ended = job_wait(self, &work->ended);
    if (self->is_lost)
        return false;
    if (ended) {
        pthread_join(thread, NULL);
        return true;
    }
    yoke_context_cancel(self->context);
    PyThreadState *state = PyEval_SaveThread();
    pthread_join(thread, NULL);
    PyEval_RestoreThread(state);
    yoke_context_resume(self->context);
    return false;
}

static bool compute_without_the_gil(job *work) {
    const session *self = work->session;
    const bool is_long = self->job.flops >= LEAST_FLOPS_TO_WATCH || self->names_devices;
    bool uninterrupted = true;
    pthread_t thread;
    sem_init(&work->ended, 0, 0);
    if (is_long && pthread_equal(pthread_self(), main_thread) && start_thread(work, &thread)) {
        uninterrupted = watch(work, thread);
    } else {
        PyThreadState *state = PyEval_SaveThread();
        compute(work);
        PyEval_RestoreThread(state);
    }
    sem_destroy(&work->ended);
    return uninterrupted;
}

static bool issue_warnings(const session *self) {
    if (!self->warnings[0])
        return true;
    PyObject *text = decode_message(self->warnings);
    const bool issued = text && PyErr_WarnFormat(PyExc_RuntimeWarning, 2, "%U", text) == 0;
    Py_XDECREF(text);
    return issued;
}

bool job_run(session *self, job_function function, void *argument) {
    job work = {.session = self, .function = function, .argument = argument};
    self->warnings[0] = '\0';
    if (self->job.flops < LEAST_FLOPS_TO_RELEASE && !self->names_devices && !self->is_traced)
        compute(&work);
    else if (!compute_without_the_gil(&work))
        return false;
    if (!issue_warnings(self))
        return false;
    if (work.status != YOKE_OK)
        raise_status(work.status, yoke_context_error(self->context));
    return work.status == YOKE_OK;
}

bool job_run_anywhere(PyObject *settings, job_size size, job_function function, void *argument) {
    session *self = session_take(settings, FOR_CALLS, size);
    if (!self)
        return false;
    const bool succeeded = job_run(self, function, argument);
    session_leave(self);
    return succeeded;
}
