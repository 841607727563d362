/* Reading and writing matrices beside SciPy, NumPy and pandas, on the same threads.
 *
 *     bench_formats_files [PART OF A CASE'S NAME]
 *
 * Files are read from the page cache and need 1 GB under TMPDIR. mmread leaves a coordinate file as
 * triples, while Yoke's time includes adding them into a dense matrix. */
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <yoke/files.h>

#include "base/numbers.h"
#include "formats/decimal.h"
#include "harness.h"

#define PEER_IS_MISSING 77
#define LARGE_PRIME 15485863

typedef struct {
    const char *name;
    const char *extension;
    int64_t n;
    const char *peer;
    bool writes;
    int64_t step; /* from one entry of a coordinate file to the next, by columns; else 0 */
    double must;
    double aim;
    yoke_field field;
} file_case;

static const file_case cases[] = {
    {"read .mtx array 1 GB", "mtx", 7100, "SciPy mmread", .must = 1, .aim = 2},
    {"read .mtx coordinate 1 GB", "mtx", 5850, "SciPy mmread", .step = 1, .must = 1, .aim = 2},
    {"read .mtx scattered 1 GB", "mtx", 5850, "SciPy mmread", .step = LARGE_PRIME, .must = 1,
     .aim = 2},
    {"read .csv 80 MB", "csv", 2000, .peer = "NumPy loadtxt"},
    {"read .csv 80 MB", "csv", 2000, .peer = "pandas read_csv"},
    {"read .npy 400 MB", "npy", 7100, .peer = "NumPy load"},
    {"write .mtx 180 MB", "mtx", 3000, "SciPy mmwrite", .writes = true},
    {"write .csv 80 MB", "csv", 2000, "NumPy savetxt", .writes = true},
    {"write .npy 200 MB", "npy", 5000, "NumPy save", .writes = true},
    {"read complex .mtx array 360 MB", "mtx", 3000, "SciPy mmread", .field = YOKE_COMPLEX},
    {"read complex .mtx coordinate 450 MB", "mtx", 3000, "SciPy mmread", .step = 1,
     .field = YOKE_COMPLEX},
    {"read complex .csv 80 MB", "csv", 1400, "NumPy loadtxt", .field = YOKE_COMPLEX},
    {"read complex .npy 400 MB", "npy", 5000, "NumPy load", .field = YOKE_COMPLEX},
    {"write complex .mtx 180 MB", "mtx", 2100, "SciPy mmwrite", .writes = true,
     .field = YOKE_COMPLEX},
};

typedef struct {
    const file_case *what;
    yoke_context *context;
    yoke_matrix matrix;
    yoke_matrix copy;
    double peer_seconds;
} trial;

static char folder[4096];
static char path[sizeof folder + 16];

static void remove_files(void) {
    unlink(path);
    rmdir(folder);
}

static void fill_randomly(yoke_matrix matrix) {
    uint64_t state = 1;
    for (int64_t index = 0; index < matrix.rows * matrix.columns * yoke_parts(matrix.field);
         index++) {
        state = 6364136223846793005U * state + 1;
        matrix.data[index] = (double)(state >> 11) * 0x1p-53 - 0.5;
    }
}

static const char *field_name(yoke_field field) {
    return field == YOKE_COMPLEX ? "complex" : "real";
}

static void write_coordinates(yoke_matrix matrix, int64_t step) {
    static yoke_powers powers;
    yoke_powers_fill(&powers);
    FILE *file = fopen(path, "w");
    if (!file)
        bench_fail("cannot write %s", path);
    int64_t n = matrix.rows;
    fprintf(file,
            "%%%%MatrixMarket matrix coordinate %s general\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
            field_name(matrix.field), n, n, n * n);
    for (int64_t count = 0; count < n * n; count++) {
        int64_t index = count * step % (n * n);
        const double *value = yoke_matrix_at(matrix, index % n, index / n);
        char text[2 * YOKE_DOUBLE_TEXT_SIZE];
        char *end = text;
        for (int part = 0; part < yoke_parts(matrix.field); part++) {
            *end++ = ' ';
            end = yoke_print_double(&powers, value[part], end);
        }
        *end = '\0';
        fprintf(file, "%" PRId64 " %" PRId64 "%s\n", index % n + 1, index / n + 1, text);
    }
    if (fflush(file) != 0 || fsync(fileno(file)) != 0 || fclose(file) != 0)
        bench_fail("cannot write %s", path);
}

static void write_matrix(void *argument) {
    trial *run = argument;
    bench_require(run->context, yoke_matrix_write(run->context, path, run->matrix));
}

static void read_matrix(void *argument) {
    trial *run = argument;
    yoke_read_options options = {.allow_complex = true};
    bench_require(run->context, yoke_matrix_read_with(run->context, path, &options, &run->copy));
}

static void drop_copy(void *argument) {
    yoke_matrix_destroy(&((trial *)argument)->copy);
}

static void check_copy(void *argument) {
    trial *run = argument;
    if (run->what->writes)
        read_matrix(run);
    const int last = yoke_parts(run->matrix.field) - 1;
    for (int64_t column = 0; column < run->what->n; column++) {
        for (int64_t row = 0; row < run->what->n; row++) {
            const double *found = yoke_matrix_at(run->copy, row, column);
            const double *written = yoke_matrix_at(run->matrix, row, column);
            if (run->copy.field != run->matrix.field || found[0] != written[0] ||
                found[last] != written[last])
                bench_fail("%s: a value came back wrong", run->what->name);
        }
    }
    drop_copy(run);
}

/* False if the peer, or Python, is missing. */
static bool try_peer(trial *run) {
    char threads[16];
    char n[24];
    snprintf(threads, sizeof threads, "%d", yoke_context_threads(run->context));
    snprintf(n, sizeof n, "%" PRId64, run->what->n);
    char *arguments[] = {PYTHON,
                         PEER_SCRIPT,
                         (char *)run->what->peer,
                         path,
                         threads,
                         n,
                         (char *)field_name(run->what->field),
                         NULL};
    FILE *output = tmpfile();
    if (!output)
        bench_fail("cannot make a temporary file");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    pid_t child = 0;
    int status = 0;
    bool ran = posix_spawnp(&child, PYTHON, &actions, NULL, arguments, environ) == 0 &&
               waitpid(child, &status, 0) == child && WEXITSTATUS(status) != PEER_IS_MISSING;
    posix_spawn_file_actions_destroy(&actions);
    char seconds[64] = "";
    if (ran && (status != 0 || pread(fileno(output), seconds, sizeof seconds - 1, 0) <= 0))
        bench_fail("%s failed", run->what->peer);
    fclose(output);
    run->peer_seconds = strtod(seconds, NULL);
    return ran;
}

static void run_peer(void *argument) {
    if (!try_peer(argument))
        bench_fail("the peer has gone missing");
}

static double peer_seconds(void *argument) {
    return ((trial *)argument)->peer_seconds;
}

static void measure(yoke_context *context, const file_case *what) {
    trial run = {.what = what, .context = context};
    snprintf(path, sizeof path, "%s/matrix.%s", folder, what->extension);
    bench_require(context, yoke_matrix_create_in(context, what->field, what->n, what->n,
                                                 YOKE_COLUMN_MAJOR, &run.matrix));
    fill_randomly(run.matrix);
    if (what->step)
        write_coordinates(run.matrix, what->step);
    else
        write_matrix(&run);
    bench_side sides[] = {
        {"Yoke", what->writes ? write_matrix : read_matrix, drop_copy, check_copy,
         .argument = &run},
        {what->peer, try_peer(&run) ? run_peer : NULL, .own_seconds = peer_seconds,
         .argument = &run},
    };
    bench_measure(sides, YOKE_COUNT(sides), NULL);
    bench_print_times(what->name, &sides[0], &sides[1], what->must, what->aim);
    yoke_matrix_destroy(&run.matrix);
    unlink(path);
}

int main(int count, char **arguments) {
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/yoke-bench-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(folder) || atexit(remove_files) != 0)
        bench_fail("cannot make %s", folder);
    yoke_context *context = NULL;
    yoke_status status = yoke_context_create(NULL, &context);
    bench_require(context, status);
    bench_require(context, yoke_context_start(context));
    for (size_t index = 0; index < YOKE_COUNT(cases); index++) {
        if (count < 2 || strstr(cases[index].name, arguments[1]))
            measure(context, &cases[index]);
    }
    yoke_context_destroy(context);
    return 0;
}
