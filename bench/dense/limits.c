/* The cases whose peer is a stated limit: the peak memory of a solve, and the command's time. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sides.h"

static double status_megabytes(const char *field) {
    FILE *file = fopen("/proc/self/status", "r");
    char line[256];
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, field, strlen(field)) != 0)
            continue;
        fclose(file);
        return strtod(line + strlen(field), NULL) * 1024 / 1e6;
    }
    bench_fail("cannot read %s from /proc/self/status", field);
}

/* Free heap is given back first, or the solve could reuse it unseen. */
static void reset_peak_memory(void) {
    malloc_trim(0);
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (!file || fputs("5", file) < 0 || fclose(file) != 0)
        bench_fail("cannot reset the peak memory through /proc/self/clear_refs");
}

/* The context is new, so that its threads and what it keeps between solves are counted. */
void run_memory(const settings *chosen, const bench_case *work, int64_t n) {
    problem system = problem_create(work, n, 0);
    reset_peak_memory();
    double before = status_megabytes("VmRSS:");
    settings fresh = *chosen;
    yoke_context_options options = {.threads = yoke_context_threads(chosen->context)};
    yoke_status status = yoke_context_create(&options, &fresh.context);
    bench_require(fresh.context, status);
    yoke_solver solver;
    bench_side side = yoke_side(&solver, &fresh, &system);
    side.run(&solver);
    double used = status_megabytes("VmHWM:") - before;
    side.check(&solver);

    char name[64];
    double entries = (double)n * (double)n;
    snprintf(name, sizeof name, "solve peak memory n=%" PRId64, n);
    fprintf(stderr, "%s: %s, %.2f bytes an entry\n", name,
            yoke_precision_name(solver.report.precision), used * 1e6 / entries);
    bench_print((bench_row){name, "limit of 4.5 n^2 + 64 MB", used, 4.5 * entries / 1e6 + 64, "MB",
                            .must = 1});
    yoke_context_destroy(fresh.context);
    problem_destroy(&system);
}

typedef struct {
    char program[PATH_MAX + 8];
    char a[PATH_MAX + 8];
    char b[PATH_MAX + 8];
    char x[PATH_MAX + 8];
} command;

static void spawn_command(void *argument) {
    command *paths = argument;
    char *words[] = {paths->program, "solve", paths->a, paths->b, "-o", paths->x, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, paths->program, &actions, NULL, words, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        bench_fail("%s solve %s failed", paths->program, paths->a);
    posix_spawn_file_actions_destroy(&actions);
}

/* The yoke command is beside this program. folder receives a new folder for its files. */
static void name_files(command *paths, char folder[PATH_MAX]) {
    char self[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, PATH_MAX, "%s/yoke-bench-XXXXXX", temporary ? temporary : "/tmp");
    if (!realpath("/proc/self/exe", self) || !mkdtemp(folder))
        bench_fail("cannot find this program or make %s", folder);
    *strrchr(self, '/') = '\0';
    snprintf(paths->program, sizeof paths->program, "%s/yoke", self);
    snprintf(paths->a, sizeof paths->a, "%s/a.mtx", folder);
    snprintf(paths->b, sizeof paths->b, "%s/b.mtx", folder);
    snprintf(paths->x, sizeof paths->x, "%s/x.mtx", folder);
}

void run_command(const settings *chosen, const bench_case *work, int64_t n) {
    yoke_context *context = chosen->context;
    problem system = problem_create(work, n, 0);
    command paths;
    char folder[PATH_MAX];
    name_files(&paths, folder);
    bench_require(context, yoke_matrix_write(context, paths.a, system.a));
    bench_require(context, yoke_matrix_write(context, paths.b, system.b));
    bench_side side = {"Yoke", spawn_command, .argument = &paths};
    bench_measure(&side, 1, &(bench_options){.budget_seconds = 1, .repeats = chosen->repeats});

    yoke_matrix x;
    bench_require(context, yoke_matrix_read(context, paths.x, &x));
    if (x.rows != n || backward_error(system.a, system.b, x) > backward_error_limit(n))
        bench_fail("%s is wrong", paths.x);
    char name[64];
    snprintf(name, sizeof name, "yoke solve, whole command, n=%" PRId64, n);
    bench_print_times(name, &side, &(bench_side){"limit of 20 ms", .seconds = 0.02}, n == 100, 0);
    const char *made[] = {paths.a, paths.b, paths.x, folder};
    for (size_t index = 0; index < sizeof made / sizeof *made; index++)
        remove(made[index]);
    yoke_matrix_destroy(&x);
    problem_destroy(&system);
}
