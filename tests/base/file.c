/* Output files appear whole or not at all. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/context.h"
#include "base/file.h"
#include "support/support.h"

static yoke_context context;

/* Write "new", then finish with that status. */
static yoke_status replace(const char *path, yoke_status ending) {
    yoke_file file;
    YOKE_TRY(yoke_file_create(&context, path, &file));
    yoke_status status = yoke_file_write(&file, "new", 3);
    return yoke_file_finish(&file, status == YOKE_OK ? ending : status);
}

static void expect_contents(const char *path, const char *expected) {
    char text[16] = "";
    int descriptor = open(path, O_RDONLY);
    assert_true(descriptor >= 0 && read(descriptor, text, sizeof text - 1) >= 0);
    close(descriptor);
    assert_string_equal(text, expected);
}

static int count_files(const char *folder) {
    DIR *listing = opendir(test_path(folder));
    if (!listing)
        return -1;
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

static void replaces_through_a_link_and_keeps_permissions(void **state) {
    (void)state;
    const char *path = test_write("linked/target", "old", 3);
    assert_int_equal(chmod(path, 0640), 0);
    assert_int_equal(symlink("linked/target", test_path("link")), 0);
    assert_ok(&context, replace(test_path("link"), YOKE_OK));
    expect_contents(path, "new");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
    assert_int_equal(count_files("linked"), 1);
}

static void failures_and_checks_leave_nothing(void **state) {
    (void)state;
    const char *path = test_write("kept/old", "old", 3);
    assert_int_equal(replace(path, YOKE_ERR_MEMORY), YOKE_ERR_MEMORY);
    assert_int_equal(replace(test_path("kept/new"), YOKE_ERR_MEMORY), YOKE_ERR_MEMORY);
    assert_ok(&context, yoke_file_check(&context, test_path("kept/new")));
    assert_ok(&context, yoke_file_check(&context, path));

    /* A limit on size stands in for a full disk. */
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max}), 0);
    yoke_status status = replace(path, YOKE_OK);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(status, YOKE_ERR_FILE);

    expect_contents(path, "old");
    assert_int_equal(count_files("kept"), 1);
}

static void refuses_what_it_must_not_replace(void **state) {
    (void)state;
    const char *path = test_write("locked/file", "old", 3);
    assert_int_equal(chmod(path, 0444), 0);
    assert_fails(&context, replace(path, YOKE_OK), YOKE_ERR_FILE, "Permission denied");
    expect_contents(path, "old");
    assert_fails(&context, replace(test_path("locked"), YOKE_OK), YOKE_ERR_FILE, "directory");
    assert_fails(&context, replace(test_path("no/file"), YOKE_OK), YOKE_ERR_FILE, "does not exist");
    assert_int_equal(symlink("loop", test_path("loop")), 0);
    assert_fails(&context, replace(test_path("loop"), YOKE_OK), YOKE_ERR_FILE, "links");
}

static void appends_to_an_open_descriptor(void **state) {
    (void)state;
    const char *path = test_write("log", "old", 3);
    int descriptor = open(path, O_WRONLY | O_APPEND);
    char name[32];
    snprintf(name, sizeof name, "/dev/fd/%d", descriptor);
    assert_ok(&context, replace(name, YOKE_OK));
    assert_int_equal(close(descriptor), 0);
    expect_contents(path, "oldnew");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replaces_through_a_link_and_keeps_permissions),
        cmocka_unit_test(failures_and_checks_leave_nothing),
        cmocka_unit_test(refuses_what_it_must_not_replace),
        cmocka_unit_test(appends_to_an_open_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
