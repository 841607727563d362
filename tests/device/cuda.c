/* What is particular to the CUDA back end, on the stand-in, whose settings these tests change. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include <cuda.h>

#include "base/clock.h"
#include "base/context.h"
#include "device/blas.h"
#include "matrices.h"
#include "stand_in/stand_in.h"

enum { MIB = 1 << 20 };

static stand_in_state defaults;

static int reset(void **state) {
    (void)state;
    stand_in = defaults;
    unsetenv("CUDA_VISIBLE_DEVICES");
    return setenv("YOKE_CUDA_PATH", STAND_IN_FOLDER "/toolkit", 1);
}

static int check_for_leaks(void **state) {
    (void)state;
    return stand_in.objects != 0;
}

static void assert_missing(const char *name, const char *reason) {
    yoke_context *context = NULL;
    assert_fails(context, yoke_context_create(&(yoke_context_options){.devices = name}, &context),
                 YOKE_ERR_ARGUMENT, reason);
    yoke_context_destroy(context);
}

static void what_is_missing_is_named(void **state) {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_missing("cuda:0", "no GPU is visible, with CUDA_VISIBLE_DEVICES set to ''");
    reset(state);
    setenv("YOKE_CUDA_PATH", STAND_IN_FOLDER "/programs", 1);
    assert_missing("cuda:0", "NVRTC (libnvrtc.so.13) cannot be loaded; set YOKE_CUDA_PATH");
    reset(state);
    stand_in.driver_version = 12040;
    assert_missing("cuda:0", "NVRTC (libnvrtc.so.12) cannot be loaded");
    stand_in.driver_version = 11080;
    assert_missing("cuda:0", "the driver is for CUDA 11.8");
    reset(state);
    stand_in.capabilities[0] = stand_in.capabilities[1] = stand_in.capabilities[2] = 35;
    assert_missing("cuda:0", "of compute capability 3.5, is too old");
}

static void a_card_keeps_its_number_when_another_is_left_out(void **state) {
    (void)state;
    stand_in.capabilities[0] = 35;
    assert_missing("cuda:0", "cuda:1");
    yoke_device *device = open_test_device("cuda:1");
    assert_string_equal(device->model, "Stand-in 80");
    yoke_context_destroy(device->context);
}

static void an_h100_is_rated_near_what_it_attains(void **state) {
    (void)state;
    stand_in.memory_bytes = (size_t)80 << 30;
    yoke_device *device = open_test_device("cuda:0");
    assert_in_range(device->nominal.fp16_flops / 1e12, 650, 850);
    assert_in_range(device->nominal.fp64_flops / 1e12, 40, 67);
    assert_in_range(device->nominal.memory_bandwidth / 1e9, 2600, 3100);
    assert_in_range(device->free_bytes / MIB, 77 << 10, 79 << 10);
    yoke_context_destroy(device->context);
}

/* A product and a panel, with every kind of handle and workspace. */
static yoke_status compute(yoke_stream *stream, char *space) {
    const yoke_backend *backend = stream->device->backend;
    yoke_gemm product = {YOKE_TYPE_FP32, 8, 8, 8, 1, space, space, space + 1024, 8, 8,
                         .c_leading = 8};
    YOKE_TRY(yoke_stream_gemm(stream, &product));
    YOKE_TRY(yoke_stream_gemm_portable(stream, &product));
    if (!backend->factors(stream->device))
        return YOKE_OK;
    YOKE_TRY(backend->getrf(stream, &(yoke_getrf){YOKE_TYPE_FP32, 8, 8, space, 8,
                                                  .pivots = (int32_t *)(space + 2048)}));
    return backend->trsm(
        stream, &(yoke_trsm){YOKE_TYPE_FP32, 8, 8, space, space + 1024, 8, .b_leading = 8});
}

static void *allocate(yoke_device *device, size_t bytes) {
    void *address = NULL;
    yoke_fault fault;
    if (device->backend->allocate(device, bytes, &address, &fault) != YOKE_OK)
        fail_msg("%s", fault.message);
    return address;
}

static void without_the_libraries_the_portable_kernels_serve(void **state) {
    (void)state;
    setenv("YOKE_CUDA_PATH", "/nowhere::" STAND_IN_FOLDER "/bare", 1);
    yoke_device *device = open_test_device("cuda:0");
    assert_false(device->backend->multiplies(device, YOKE_TYPE_FP16));
    assert_false(device->backend->factors(device));
    yoke_stream *stream = &device->streams[YOKE_LANE_COMPUTE];
    char *space = allocate(device, 4096);
    assert_queued(stream, compute(stream, space));
    assert_queued(stream, device->backend->finish(stream));
    device->backend->free(device, space);
    yoke_context_destroy(device->context);
}

static void the_host_keeps_its_context_and_lends_its_memory(void **state) {
    (void)state;
    CUdevice card = 0;
    CUcontext own = NULL;
    CUdeviceptr pointer = 0;
    assert_false(cuDeviceGet(&card, 1) || cuDevicePrimaryCtxRetain(&own, card) ||
                 cuCtxPushCurrent(own) || cuMemAlloc(&pointer, 4096));
    char *lent = (char *)pointer; // NOLINT(performance-no-int-to-ptr)
    yoke_device *device = open_test_device("cuda:0");
    yoke_context *context = device->context;
    void *address = NULL;
    assert_fails(context, yoke_device_adopt(device, lent, 4096, &address), YOKE_ERR_ARGUMENT,
                 "belongs to cuda:1");
    assert_ok(context, yoke_device_find(context, "cuda:1", &device));
    assert_fails(context, yoke_device_adopt(device, &card, 4, &address), YOKE_ERR_ARGUMENT,
                 "is not a CUDA device pointer");
    assert_fails(context, yoke_device_adopt(device, lent + 96, 4001, &address), YOKE_ERR_ARGUMENT,
                 "holds 4000 bytes");
    assert_ok(context, yoke_device_adopt(device, lent, 4096, &address));
    assert_ptr_equal(address, lent);
    assert_queued(device->streams, compute(device->streams, address));
    assert_queued(device->streams, device->backend->finish(device->streams));
    yoke_device_free(device, address);
    yoke_context_destroy(context);

    CUcontext current = NULL;
    assert_false(cuMemFree(pointer) || cuCtxPopCurrent(&current));
    assert_ptr_equal(current, own);
    assert_false(cuCtxGetCurrent(&current) || current || cuDevicePrimaryCtxRelease(card));
}

static void nothing_waits_for_a_busy_card(void **state) {
    (void)state;
    yoke_device *device = open_test_device("cuda:0");
    yoke_stream *stream = &device->streams[YOKE_LANE_URGENT];
    char *space = allocate(device, 4096);
    assert_queued(stream, compute(stream, space));
    long waits = stand_in.device_waits + stand_in.stream_waits;
    void *first = allocate(device, MIB);
    for (int round = 0; round < 100; round++) {
        assert_queued(stream, compute(stream, space));
        device->backend->free(device, first);
        assert_ptr_equal(allocate(device, MIB - round), first);
    }
    device->backend->free(device, first);
    assert_int_equal(stand_in.device_waits + stand_in.stream_waits, waits);

    long objects = stand_in.objects;
    assert_queued(stream, device->backend->finish(stream));
    assert_int_equal(stand_in.objects, objects - 1);
    device->backend->free(device, space);
    yoke_context_destroy(device->context);
}

static void workspaces_give_way_when_memory_is_short(void **state) {
    (void)state;
    enum { ROWS = 1 << 20, PANEL = 2 * ROWS * sizeof(float) };
    stand_in.memory_bytes = (size_t)32 * MIB;
    yoke_device *device = open_test_device("cuda:1");
    yoke_stream *stream = &device->streams[YOKE_LANE_URGENT];
    char *panel = allocate(device, PANEL + 8);
    yoke_getrf job = {YOKE_TYPE_FP32, ROWS, 2, panel, ROWS, .pivots = (int32_t *)(panel + PANEL)};
    assert_queued(stream, device->backend->getrf(stream, &job));
    assert_int_equal(stand_in.frugal_factorisations, 0);
    device->backend->free(device, allocate(device, (size_t)4 * MIB));

    void *rest = allocate(device, (size_t)23 * MIB);
    assert_queued(stream, device->backend->getrf(stream, &job));
    assert_int_equal(stand_in.frugal_factorisations, 1);
    void *more = NULL;
    assert_int_equal(device->backend->allocate(device, MIB, &more, &stream->fault),
                     YOKE_ERR_MEMORY);
    assert_contains(stream->fault.message, "out of device memory");
    assert_queued(stream, device->backend->finish(stream));
    device->backend->free(device, rest);
    device->backend->free(device, panel);
    yoke_context_destroy(device->context);
}

static void blocks_travel_between_peers_even_if_their_pitch_is_refused(void **state) {
    (void)state;
    yoke_device *device = open_test_device("cuda:0");
    yoke_context *context = device->context;
    yoke_device *peer = NULL;
    for (int ordinal = 2; ordinal >= 1; ordinal--) {
        assert_ok(context, yoke_device_find(context, ordinal == 2 ? "cuda:2" : "cuda:1", &peer));
        assert_ok(context, yoke_device_open(peer));
        assert_true(device->backend->reaches(device, peer) == (ordinal == 1));
        assert_true(device->backend->reaches(peer, device) == (ordinal == 1));
    }
    for (int refused = 0; refused < 2; refused++) {
        stand_in.refuses_pitches = refused;
        char *source = allocate(peer, 10);
        char *target = allocate(device, 6);
        char text[7] = "";
        assert_ok(context, yoke_device_write(peer, source, "ab..cd..ef", 10));
        assert_ok(context, yoke_device_copy(
                               device, &(yoke_transfer){target, source, device, peer, 2, 3, 2, 4}));
        assert_ok(context, yoke_device_read(device, text, target, 6));
        assert_string_equal(text, "abcdef");
        device->backend->free(peer, source);
        device->backend->free(device, target);
    }
    yoke_context_destroy(context);
}

static yoke_status wait_for_event(yoke_stream *stream, int64_t *reached_ns) {
    const yoke_backend *backend = stream->device->backend;
    yoke_event *event = NULL;
    YOKE_TRY(backend->record(stream, &event));
    yoke_status status = backend->follow(stream, event);
    for (*reached_ns = 0; status == YOKE_OK && !*reached_ns;)
        status = backend->poll(stream->device, event, reached_ns, &stream->fault);
    backend->release(stream->device, event);
    return status;
}

static void times_stay_true_while_the_clocks_drift(void **state) {
    (void)state;
    for (int fast = 0; fast < 2; fast++) {
        stand_in.clock_rate = fast ? 1.2 : 0.8;
        yoke_device *device = open_test_device("cuda:0");
        yoke_stream *stream = &device->streams[YOKE_LANE_COMPUTE];
        long objects = stand_in.objects;
        for (int round = 0; round < 20; round++) {
            usleep(500);
            int64_t before = yoke_clock_ns();
            int64_t reached = 0;
            assert_queued(stream, wait_for_event(stream, &reached));
            assert_in_range(reached, before, yoke_clock_ns());
        }
        assert_int_equal(stand_in.objects, objects + 1);
        yoke_context_destroy(device->context);
    }
}

static void a_time_is_when_it_happened_not_when_it_was_seen(void **state) {
    (void)state;
    enum { DELAY_US = 200000 };
    yoke_device *device = open_test_device("cuda:0");
    const yoke_backend *backend = device->backend;
    yoke_stream *stream = &device->streams[YOKE_LANE_COMPUTE];
    yoke_event *event = NULL;
    assert_queued(stream, backend->record(stream, &event));
    usleep(DELAY_US);
    int64_t before = yoke_clock_ns();
    assert_queued(stream, backend->finish(stream));
    int64_t after = yoke_clock_ns();
    usleep(DELAY_US);
    int64_t reached = 0;
    assert_queued(stream, backend->poll(device, event, &reached, &stream->fault));
    assert_in_range(reached, before - 500 * DELAY_US, after + 500 * DELAY_US);
    backend->release(device, event);
    yoke_context_destroy(device->context);
}

static void a_crash_on_the_card_is_reported(void **state) {
    (void)state;
    yoke_device *device = open_test_device("cuda:0");
    yoke_stream *stream = &device->streams[YOKE_LANE_COMPUTE];
    stand_in.has_crashed = true;
    assert_int_equal(wait_for_event(stream, &(int64_t){0}), YOKE_ERR_DEVICE);
    assert_contains(stream->fault.message, "CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_int_equal(device->backend->finish(stream), YOKE_ERR_DEVICE);
    yoke_context_destroy(device->context);
}

static void *use_lane(void *argument) {
    yoke_stream *stream = argument;
    yoke_device *device = stream->device;
    yoke_status status = YOKE_OK;
    for (int round = 0; round < 3 && status == YOKE_OK; round++) {
        void *space = NULL;
        status = device->backend->allocate(device, 4096, &space, &stream->fault);
        if (status == YOKE_OK)
            status = compute(stream, space);
        if (status == YOKE_OK)
            status = wait_for_event(stream, &(int64_t){0});
        if (status != YOKE_OK)
            device->backend->finish(stream);
        device->backend->free(device, space);
    }
    return status == YOKE_OK ? NULL : stream->fault.message;
}

static void threads_share_a_card(void **state) {
    (void)state;
    yoke_device *device = open_test_device("cuda:1");
    pthread_t threads[YOKE_LANE_DOWNLOAD];
    for (int lane = 0; lane < YOKE_LANE_DOWNLOAD; lane++)
        assert_false(pthread_create(&threads[lane], NULL, use_lane, &device->streams[lane]));
    for (int lane = 0; lane < YOKE_LANE_DOWNLOAD; lane++) {
        void *message = NULL;
        pthread_join(threads[lane], &message);
        assert_null(message);
    }
    yoke_context_destroy(device->context);
}

/* Some failures are made good, and the rest must be reported. None may leak or break a rule. */
static void any_call_may_fail(void **state) {
    (void)state;
    int reported = 0;
    for (long call = 1; stand_in.calls_until_failure == 0; call++) {
        stand_in.calls_until_failure = call;
        yoke_context *context = NULL;
        yoke_device *device = NULL;
        yoke_context_options options = {.threads = 1, .devices = "cuda:1"};
        bool is_open = yoke_context_create(&options, &context) == YOKE_OK &&
                       yoke_device_find(context, "cuda:1", &device) == YOKE_OK &&
                       yoke_device_open(device) == YOKE_OK;
        const char *message = is_open ? use_lane(device->streams) : yoke_context_error(context);
        if (message && ++reported)
            assert_true(strstr(message, " failed: ") || strstr(message, "no device"));
        yoke_context_destroy(context);
        assert_int_equal(stand_in.objects, 0);
    }
    assert_true(reported > 40);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, reset, check_for_leaks)

int main(void) {
    defaults = stand_in;
    const struct CMUnitTest tests[] = {
        TEST(what_is_missing_is_named),
        TEST(a_card_keeps_its_number_when_another_is_left_out),
        TEST(an_h100_is_rated_near_what_it_attains),
        TEST(without_the_libraries_the_portable_kernels_serve),
        TEST(the_host_keeps_its_context_and_lends_its_memory),
        TEST(nothing_waits_for_a_busy_card),
        TEST(workspaces_give_way_when_memory_is_short),
        TEST(blocks_travel_between_peers_even_if_their_pitch_is_refused),
        TEST(times_stay_true_while_the_clocks_drift),
        TEST(a_time_is_when_it_happened_not_when_it_was_seen),
        TEST(a_crash_on_the_card_is_reported),
        TEST(threads_share_a_card),
        TEST(any_call_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
