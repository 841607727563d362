/* Cards, contexts, streams and events. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include "base/clock.h"
#include "inside.h"

stand_in_state stand_in = {.driver_version = 13000,
                           .capabilities = {90, 80, 90},
                           .memory_bytes = (size_t)512 << 20,
                           .clock_rate = 1.0001};

typedef struct work {
    struct work *next;
    void (*run)(void *argument);
    max_align_t argument[];
} work;

struct CUstream_st {
    object owner;
    CUstream next;
    work *first, *last;
    long queued, done;
};

/* A place in a stream. */
typedef struct {
    CUstream stream;
    long count;
} point;

struct CUevent_st {
    object owner;
    point recorded;
    bool was_queried;
    double milliseconds;
};

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct CUctx_st contexts[STAND_IN_CARDS];
static _Thread_local CUcontext stack[8];
static _Thread_local int depth;

void violated(const char *call, const char *rule) {
    fprintf(stderr, "CUDA stand-in: %s broke the rule: %s\n", call, rule);
    abort();
}

int lock(void) {
    if (pthread_mutex_lock(&mutex) != 0)
        violated("an earlier call", "it does not crash");
    return 0;
}

void unlock(const int *held) {
    (void)held;
    pthread_mutex_unlock(&mutex);
}

bool is_due_to_fail(void) {
    return stand_in.calls_until_failure > 0 && --stand_in.calls_until_failure == 0;
}

CUcontext current_context(const char *call) {
    if (depth == 0 || !stack[depth - 1]->retained)
        violated(call, "a live context is current");
    return stack[depth - 1];
}

void *new_object(const char *call, size_t bytes) {
    object *thing = calloc(1, bytes);
    RULE(thing);
    thing->context = current_context(call);
    thing->context->objects++;
    stand_in.objects++;
    return thing;
}

void delete_object(const char *call, void *thing) {
    if (!thing || ((object *)thing)->context != current_context(call))
        violated(call, "the object belongs to the current context");
    ((object *)thing)->context->objects--;
    stand_in.objects--;
    free(thing);
}

CUresult cuInit(unsigned flags) {
    FALLIBLE(CUDA_ERROR_UNKNOWN);
    RULE(flags == 0);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    *version = stand_in.driver_version;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "an error of the stand-in";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    FALLIBLE(CUDA_ERROR_UNKNOWN);
    *count = STAND_IN_CARDS;
    return CUDA_SUCCESS;
}

/* A handle is not an ordinal, so that mixing them up shows. */
enum { FIRST_HANDLE = 100 };

static int card_of(CUdevice device) {
    RULE(device >= FIRST_HANDLE && device < FIRST_HANDLE + STAND_IN_CARDS);
    return device - FIRST_HANDLE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    RULE(ordinal >= 0 && ordinal < STAND_IN_CARDS);
    *device = FIRST_HANDLE + ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    FALLIBLE(CUDA_ERROR_UNKNOWN);
    snprintf(name, (size_t)size, "Stand-in %d", stand_in.capabilities[card_of(device)]);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    memset(uuid, 1 + card_of(device), sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    card_of(device);
    *bytes = stand_in.memory_bytes;
    return CUDA_SUCCESS;
}

/* Those of an H100. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    int capability = stand_in.capabilities[card_of(device)];
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = capability / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = capability % 10,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 132,
        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1980000,
        [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 2619000,
        [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 5120,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT_MAX,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = 65535,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = 65535,
        [CU_DEVICE_ATTRIBUTE_MAX_PITCH] = INT_MAX,
    };
    *value = values[which];
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *able, CUdevice device, CUdevice peer) {
    *able = card_of(device) + card_of(peer) == 1;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    FALLIBLE(CUDA_ERROR_TOO_MANY_PEERS);
    RULE(flags == 0 && peer && peer->retained && CURRENT->card + peer->card == 1);
    if (CURRENT->accesses[peer->card])
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    CURRENT->accesses[peer->card] = true;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    FALLIBLE(CUDA_ERROR_OUT_OF_MEMORY);
    *context = &contexts[card_of(device)];
    (*context)->card = card_of(device);
    (*context)->retained++;
    stand_in.objects++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    LOCKED;
    CUcontext context = &contexts[card_of(device)];
    RULE(context->retained > 0);
    stand_in.objects--;
    if (--context->retained == 0) {
        RULE(context->objects == 0);
        memset(context->accesses, 0, sizeof context->accesses);
    }
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    RULE(context && depth < 8);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    RULE(depth > 0);
    *context = stack[--depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    FALLIBLE(CUDA_ERROR_UNKNOWN);
    CURRENT;
    *least = 0;
    *greatest = -5;
    return CUDA_SUCCESS;
}

void enqueue(CUstream stream, void (*run)(void *argument), const void *argument, size_t bytes) {
    OURS(stream);
    work *added = malloc(sizeof *added + bytes);
    RULE(added);
    added->next = NULL;
    added->run = run;
    memcpy(added->argument, argument, bytes);
    *(stream->first ? &stream->last->next : &stream->first) = added;
    stream->last = added;
    stream->queued++;
}

static void reach(void *argument) {
    const point *goal = argument;
    CUstream stream = goal->stream;
    while (stream && stream->done < goal->count) {
        work *next = stream->first;
        next->run(next->argument);
        stream->first = next->next;
        stream->done++;
        free(next);
    }
}

void drain_stream(CUstream stream) {
    reach(&(point){stream, stream->queued});
}

void drain_context(CUcontext context) {
    stand_in.device_waits++;
    for (CUstream stream = context->streams; stream; stream = stream->next)
        drain_stream(stream);
}

static CUresult outcome(void) {
    return stand_in.has_crashed ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    FALLIBLE(CUDA_ERROR_OUT_OF_MEMORY);
    RULE(flags == CU_STREAM_NON_BLOCKING && priority <= 0 && priority >= -5);
    *stream = NEW(struct CUstream_st);
    (*stream)->next = CURRENT->streams;
    CURRENT->streams = *stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    LOCKED;
    OURS(stream);
    drain_context(CURRENT);
    CUstream *link = &CURRENT->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    DELETE(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
    LOCKED;
    OURS(stream);
    return stream->first ? CUDA_ERROR_NOT_READY : outcome();
}

CUresult cuStreamSynchronize(CUstream stream) {
    LOCKED;
    OURS(stream);
    stand_in.stream_waits++;
    drain_stream(stream);
    return outcome();
}

CUresult cuCtxSynchronize(void) {
    LOCKED;
    drain_context(CURRENT);
    return outcome();
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    FALLIBLE(CUDA_ERROR_UNKNOWN);
    RULE(flags == 0 && event && event->recorded.stream);
    enqueue(stream, reach, &event->recorded, sizeof event->recorded);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    FALLIBLE(CUDA_ERROR_OUT_OF_MEMORY);
    RULE(flags == CU_EVENT_DEFAULT);
    *event = NEW(struct CUevent_st);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    LOCKED;
    drain_context(CURRENT);
    DELETE(event);
    return CUDA_SUCCESS;
}

typedef struct {
    CUevent event;
    point place;
} stamp;

/* An event that has been recorded again ignores its older places. */
static void run_stamp(void *argument) {
    const stamp *job = argument;
    const point *latest = &job->event->recorded;
    if (latest->stream == job->place.stream && latest->count == job->place.count)
        job->event->milliseconds = 1e-6 * stand_in.clock_rate * (double)yoke_clock_ns();
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    FALLIBLE(CUDA_ERROR_UNKNOWN);
    OURS(event);
    OURS(stream);
    *event = (struct CUevent_st){event->owner, .recorded = {stream, stream->queued + 1}};
    enqueue(stream, run_stamp, &(stamp){event, event->recorded}, sizeof(stamp));
    return CUDA_SUCCESS;
}

/* Nothing is ready the first time that it is asked about. */
CUresult cuEventQuery(CUevent event) {
    FALLIBLE(CUDA_ERROR_LAUNCH_FAILED);
    OURS(event);
    if (event->was_queried)
        reach(&event->recorded);
    event->was_queried = true;
    return event->milliseconds > 0 ? outcome() : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
    FALLIBLE(CUDA_ERROR_UNKNOWN);
    OURS(event);
    reach(&event->recorded);
    return outcome();
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    FALLIBLE(CUDA_ERROR_UNKNOWN);
    OURS(start);
    OURS(end);
    RULE(start->milliseconds > 0 && end->milliseconds > 0);
    *milliseconds = (float)(end->milliseconds - start->milliseconds);
    return CUDA_SUCCESS;
}
