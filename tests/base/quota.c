/* Limits, read from made-up /proc and /sys trees. */
#include "base/quota.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/support.h"

/* Each test has a tree of its own. */
static char tree[16];

static int new_tree(void **state) {
    (void)state;
    static int trees;
    snprintf(tree, sizeof tree, "%d", trees++);
    return 0;
}

static void put(const char *name, const char *text) {
    char path[200];
    snprintf(path, sizeof path, "%s/%s", tree, name);
    test_write(path, text, strlen(text));
}

static double cores(void) {
    return yoke_cpu_quota(test_path(tree));
}

static double bytes(void) {
    return yoke_memory_available(test_path(tree));
}

static void missing_or_malformed_files_set_no_limit(void **state) {
    (void)state;
    assert_true(cores() == INFINITY && bytes() == INFINITY);
    put("proc/self/cgroup", "nonsense\n\n1:\n0::/\n");
    put("proc/meminfo", "MemAvailable: lots\n");
    put("sys/fs/cgroup/cpu.max", "");
    put("sys/fs/cgroup/memory.max", "?\n");
    assert_true(cores() == INFINITY && bytes() == INFINITY);
}

static void version_2_takes_the_tightest_ancestor(void **state) {
    (void)state;
    put("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable:   8000 kB\n");
    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    assert_true(cores() == INFINITY && bytes() == 8000 * 1024);
    put("sys/fs/cgroup/job/cpu.max", "350000 100000\n");
    put("sys/fs/cgroup/job/memory.max", "5000000\n");
    assert_true(cores() == 3.5 && bytes() == 5000000);
    put("sys/fs/cgroup/job/step/cpu.max", "25000 50000\n");
    put("sys/fs/cgroup/job/memory.stat", "anon_thp 7\nanon 1000000\nfile 3000000\n");
    assert_true(cores() == 0.5 && bytes() == 4000000);
    put("sys/fs/cgroup/job/memory.stat", "anon 6000000\n");
    assert_true(bytes() == 0);
}

static void version_1_reads_each_controllers_own_group(void **state) {
    (void)state;
    put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/a\n3:cpuacct,cpu:/b\n1:name=systemd:/\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/b/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/b/cpu.cfs_period_us", "100000\n");
    assert_true(cores() == INFINITY);
    put("sys/fs/cgroup/cpu/b/cpu.cfs_quota_us", "200000\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/memory/a/memory.limit_in_bytes", "3000\n");
    put("sys/fs/cgroup/memory/a/memory.stat", "rss 1\ntotal_rss_huge 5\ntotal_rss 1000\n");
    assert_true(cores() == 2 && bytes() == 2000);
}

/* A container may see its host's path, but have its own group mounted as the root. */
static void a_container_finds_its_limit_at_the_root(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/docker/abc\n");
    put("sys/fs/cgroup/cpu.max", "400000 100000\n");
    put("sys/fs/cgroup/memory.max", "1234\n");
    assert_true(cores() == 4 && bytes() == 1234);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(missing_or_malformed_files_set_no_limit, new_tree),
        cmocka_unit_test_setup(version_2_takes_the_tightest_ancestor, new_tree),
        cmocka_unit_test_setup(version_1_reads_each_controllers_own_group, new_tree),
        cmocka_unit_test_setup(a_container_finds_its_limit_at_the_root, new_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
