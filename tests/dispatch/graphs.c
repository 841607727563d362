/* Random graphs against running their tasks one by one. */
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "common.h"
#include "runtime/model.h"

#define COUNT 2000
#define LONGEST 400

/* Room for the largest task, which has its accesses and its scratch, and for no more. */
#define TIGHT ((MOST_ACCESSES * 7 + 1) * 256)

static const char *const policies[] = {"model", "stealing", "fixed"};
static const int64_t caps[] = {TIGHT, 2 * TIGHT, 0};

static void change_on_host(rig *self, uint64_t *seed) {
    int index = (int)(test_random(seed) % ARRAYS);
    int64_t begin = (int64_t)(test_random(seed) % (COUNT - LONGEST));
    bool keeps = test_random(seed) % 2;
    yoke_access access = {self->arrays[index], keeps ? YOKE_READ_WRITE : YOKE_WRITE, begin,
                          begin + LONGEST};
    assert_ok(self->context, yoke_array_acquire(access));
    for (int64_t i = begin; i < access.end; i++) {
        self->values[index][i] = keeps ? self->values[index][i] + 9 : 9;
        self->truth[index][i] = keeps ? self->truth[index][i] + 9 : 9;
    }
}

/* Returns the traffic. The first array is kept. */
static yoke_traffic run_graph(rig self, uint64_t seed, int tasks) {
    yoke_array_keep(self.arrays[0]);
    for (int task = 1; task <= tasks; task++) {
        assert_ok(self.context, rig_submit_random(&self, &seed, LONGEST));
        if (test_random(&seed) % 100 == 0)
            change_on_host(&self, &seed);
    }
    rig_check(&self);
    yoke_traffic traffic = yoke_context_traffic(self.context);
    rig_destroy(&self);
    return traffic;
}

TEST(on_real_devices) {
    for (int round = 0; round < 9; round++) {
        int cards = 1 + round % (int)yoke_max(1, yoke_min(3, test_device_count()));
        yoke_context_options options = {.threads = 1 + round % 4,
                                        .devices = test_devices(cards, round % 2),
                                        .policy = policies[(round + round / 3) % 3],
                                        .device_memory_bytes = caps[round / 3]};
        yoke_traffic traffic = run_graph(real_rig(cards, COUNT, options), (uint64_t)round, 400);
        assert_true(traffic.uploads.count > 0 && traffic.downloads.count > 0);
        assert_int_equal(traffic.evictions > 0, options.device_memory_bytes > 0);
    }
}

static atomic_bool jumping;
static _Atomic int64_t jumped_ns;

int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    const int status = __real_clock_gettime(clock, now);
    const int64_t ns = now->tv_nsec + atomic_fetch_add(&jumped_ns, jumping ? 60000 : 0);
    now->tv_sec += ns / 1000000000;
    now->tv_nsec = ns % 1000000000;
    return status;
}

yoke_estimate __real_yoke_timings_estimate_copy(yoke_timings *timings, yoke_link link,
                                                double bytes);
yoke_estimate __wrap_yoke_timings_estimate_copy(yoke_timings *timings, yoke_link link,
                                                double bytes);

yoke_estimate __wrap_yoke_timings_estimate_copy(yoke_timings *timings, yoke_link link,
                                                double bytes) {
    return jumping ? (yoke_estimate){.seconds = 5e-6 * bytes}
                   : __real_yoke_timings_estimate_copy(timings, link, bytes);
}

/* A thread may be descheduled between any two readings of the clock. Copies look slow here, so that
 * they come due between two readings while a job decides which to wait for. */
TEST(with_a_clock_that_jumps) {
    jumping = true;
    for (int round = 0; round < 12; round++) {
        const int cards = (int)yoke_max(1, yoke_min(2, test_device_count()));
        const yoke_context_options options = {
            .threads = 2, .devices = test_devices(cards, round % 2), .policy = "stealing"};
        run_graph(real_rig(cards, COUNT, options), 50 + (uint64_t)round, 400);
    }
    jumping = false;
}

TEST(on_simulated_devices) {
    static const char *const machines[] = {CARDS(1, ""), CARDS(3, ", 'noise': 0.3"),
                                           CARDS(3, PEERS("[0, 2]")),
                                           CARDS(4, PEERS("[0, 1, 2, 3]") ", 'noise': 0.3")};
    for (int round = 0; round < 36; round++) {
        yoke_context_options options = {.devices = round % 5 ? "all" : "auto",
                                        .policy = policies[round / 12],
                                        .device_memory_bytes = caps[round % 3]};
        yoke_traffic traffic = run_graph(simulated_rig(machines[round % 4], COUNT, options),
                                         100 + (uint64_t)round, 600);
        assert_int_equal(traffic.peer.count > 0, round % 4 >= 2);
    }
}

TEST(on_the_cpu_alone) {
    for (int threads = 1; threads <= 3; threads++) {
        yoke_context_options options = {.threads = threads, .devices = "cpu"};
        yoke_traffic traffic = run_graph(real_rig(0, COUNT, options), (uint64_t)threads, 1000);
        assert_int_equal(traffic.uploads.count, 0);
    }
}

TEST(a_simulation_repeats) {
    double seconds[2];
    yoke_traffic traffic[2];
    for (int run = 0; run < 2; run++) {
        yoke_context_options options = {.devices = "all", .device_memory_bytes = 2 * TIGHT};
        rig self = simulated_rig(CARDS(3, PEERS("[0, 1]") ", 'noise': 0.2"), COUNT, options);
        uint64_t seed = 5;
        for (int task = 0; task < 500; task++)
            assert_ok(self.context, rig_submit_random(&self, &seed, LONGEST));
        rig_check(&self);
        seconds[run] = yoke_context_seconds(self.context);
        traffic[run] = yoke_context_traffic(self.context);
        rig_destroy(&self);
    }
    assert_true(seconds[0] > 0 && seconds[0] == seconds[1]);
    assert_memory_equal(&traffic[0], &traffic[1], sizeof *traffic);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_simulated_devices),    cmocka_unit_test(a_simulation_repeats),
        cmocka_unit_test(on_the_cpu_alone),        cmocka_unit_test(on_real_devices),
        cmocka_unit_test(with_a_clock_that_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
