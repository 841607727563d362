/* yoke solve: read A and B, solve A X = B, and write X. */
#include <inttypes.h>
#include <math.h>

#include <yoke/files.h>
#include <yoke/solve.h>

#include "commands.h"
#include "values.h"

/* While A and B have no more entries than this, the library works on the caller's thread alone,
 * and starting the others would take longer than the solve. */
#define SMALL_ENTRIES (128 * 128)

#define PREVIEW_ROWS 8
#define PREVIEW_COLUMNS 3

typedef struct {
    const char *output_path;
    int precision;
    int method;
    bool transpose;
    int64_t panel_width;
    int64_t interval;
    int scaling;
} solve_settings;

typedef struct {
    const char *a_path;
    const char *b_path; /* NULL: b is A times ones */
    yoke_matrix a;
    yoke_matrix b;
    yoke_matrix x;
    yoke_solve_report report;
} linear_system;

static const char *method_choice(int index) {
    return yoke_method_name((yoke_method)index);
}

#define FIELD(name) .offset = offsetof(solve_settings, name)

static const cli_option solve_options[] = {
    {"output", 'o', "X", cli_parse_text, FIELD(output_path),
     .help = "write X, in the format that its extension names"},
    {"precision", 0, "P", cli_parse_choice, FIELD(precision), .choice = cli_precision_choice,
     .help = "the first precision to factor in"},

    {"method", 0, "M", cli_parse_choice, FIELD(method), .choice = method_choice,
     .help = "the first factorisation to try"},
    {"transpose", FIELD(transpose), .help = "solve with the transpose of A"},
    {"nb", 0, "NB", cli_parse_count, FIELD(panel_width), .most = 4096,
     .help = "columns in a panel (default: tuned)"},
    {"interval", 0, "K", cli_parse_count, FIELD(interval), .most = INT_MAX,
     .help = "consecutive block columns dealt to one device (default: tuned)"},
    {"scaling", 0, "S", cli_parse_choice, FIELD(scaling), .choice = cli_scaling_choice,
     .help = "whether to scale rows and columns first"},
    {0},
};

/* The same memory, seen the other way round. */
static yoke_matrix transposed(yoke_matrix matrix) {
    yoke_order order = matrix.order == YOKE_ROW_MAJOR ? YOKE_COLUMN_MAJOR : YOKE_ROW_MAJOR;
    return (yoke_matrix){matrix.data,    matrix.columns, matrix.rows,
                         matrix.leading, order,          matrix.field};
}

/* pandas heads unnamed columns with 0, 1, 2, ..., which leaves one row too many. */
static const char *header_hint(yoke_matrix matrix, int64_t expected_rows) {
    bool likely = matrix.rows == expected_rows + 1;
    for (int64_t column = 0; likely && column < matrix.columns; column++)
        likely = *yoke_matrix_at(matrix, 0, column) == (double)column;
    return likely ? "; if the first row is a header from pandas, save with header=False" : "";
}

static yoke_status read_matrix(cli_session *session, linear_system *system) {
    CLI_TRY(yoke_matrix_read_square(session->context, system->a_path, &system->a));
    if (system->a.rows != system->a.columns)
        return cli_fail(session, YOKE_ERR_ARGUMENT,
                        "%s is %" PRId64 " x %" PRId64 ", but the matrix must be square%s",
                        system->a_path, system->a.rows, system->a.columns,
                        header_hint(system->a, system->a.columns));
    return YOKE_OK;
}

static yoke_status read_right_side(cli_session *session, linear_system *system) {
    int64_t n = system->a.rows;
    yoke_matrix *b = &system->b;
    CLI_TRY(yoke_matrix_read(session->context, system->b_path, b));
    if (b->rows != n && b->rows == 1 && b->columns == n)
        *b = transposed(*b);
    if (b->rows != n)
        return cli_fail(session, YOKE_ERR_ARGUMENT,
                        "the sizes do not match: %s has %" PRId64 " row%s, but %s is %" PRId64
                        " x %" PRId64 "%s",
                        system->b_path, b->rows, cli_plural(b->rows), system->a_path, n, n,
                        header_hint(*b, n));
    return YOKE_OK;
}

static yoke_status multiply_by_ones(cli_session *session, bool transpose, linear_system *system) {
    yoke_matrix a = transpose ? transposed(system->a) : system->a;
    CLI_TRY(yoke_matrix_create(session->context, a.rows, 1, YOKE_COLUMN_MAJOR, &system->b));
    CLI_TRY(yoke_matrix_row_sums(session->context, a, system->b.data));
    for (int64_t row = 0; row < a.rows; row++) {
        if (!isfinite(system->b.data[row]))
            return cli_fail(session, YOKE_ERR_ARGUMENT,
                            "%s times ones overflows in row %" PRId64 "; give a right-hand side",
                            system->a_path, row + 1);
    }
    return YOKE_OK;
}

static yoke_status compute(cli_session *session, const solve_settings *settings,
                           linear_system *system) {
    yoke_context *context = session->context;
    yoke_matrix b = system->b;
    if (b.rows * b.rows > SMALL_ENTRIES || b.rows * b.columns > SMALL_ENTRIES)
        CLI_TRY(yoke_context_start(context));
    CLI_TRY(yoke_matrix_create(context, b.rows, b.columns, b.order, &system->x));
    yoke_solve_options options = {
        .precision = (yoke_precision)settings->precision,
        .method = (yoke_method)settings->method,
        .transpose = settings->transpose,
        .panel_width = settings->panel_width,
        .interval = settings->interval,
        .scaling = (yoke_scaling)settings->scaling,
        .seed = session->shared.seed,
    };
    yoke_status status = yoke_solve(context, system->a, b, system->x, &options, &system->report);
    if (status != YOKE_OK)
        return cli_fail(session, status, "%s: %s", system->a_path, yoke_context_error(context));
    return YOKE_OK;
}

static double distance_from_ones(yoke_matrix x) {
    double largest = 0;
    for (int64_t row = 0; row < x.rows; row++)
        largest = fmax(largest, fabs(*yoke_matrix_at(x, row, 0) - 1));
    return largest;
}

static void add_results(cli_session *session, const linear_system *system) {
    const yoke_solve_report *report = &system->report;
    const cli_json_field fields[] = {
        {"n", json_integer(system->x.rows)},
        {"right_hand_sides", json_integer(system->x.columns)},
        {"seconds", cli_json_number(report->seconds)},
        {"threads", json_integer(yoke_context_threads(session->context))},
        {"precision", json_string(yoke_precision_name(report->precision))},
        {"int8_share", cli_json_number(report->int8_share)},
        {"method", json_string(yoke_method_name(report->method))},
        {"kernel", cli_json_text(report->kernel)},
        {"devices", cli_json_names(report->devices)},
        {"factorizations", json_integer(report->factorizations)},
        {"equilibrated", json_boolean(report->equilibrated)},
        {"iterations", json_integer(report->iterations)},
        {"backward_error", cli_json_number(report->backward_error)},
        {"condition_estimate", cli_json_number(report->condition_estimate)},
        {"forward_error",
         system->b_path ? json_null() : cli_json_number(distance_from_ones(system->x))},
        {0},
    };
    cli_result_add(session, cli_json_object(fields));
}

static void print_report(const linear_system *system) {
    const yoke_solve_report *report = &system->report;
    yoke_matrix x = system->x;
    printf("Solved %" PRId64 " equation%s for %" PRId64 " right-hand side%s in %.3g s\n", x.rows,
           cli_plural(x.rows), x.columns, cli_plural(x.columns), report->seconds);
    printf("  precision           %s", yoke_precision_name(report->precision));
    if (report->int8_share > 0 && report->precision != YOKE_PRECISION_INT8)
        printf(", with %.0f%% of the updates in int8", 100 * report->int8_share);
    if (report->factorizations > 1)
        printf(" (factorisation number %d)", report->factorizations);
    printf("\n  method              %s%s\n", yoke_method_name(report->method),
           report->equilibrated ? ", equilibrated" : "");
    printf("  devices             %s\n", report->devices);
    printf("  kernel              %s\n", report->kernel);
    printf("  iterations          %d\n", report->iterations);
    printf("  backward error      %.2e\n", report->backward_error);
    printf("  condition estimate  %.2e\n", report->condition_estimate);
    if (!system->b_path)
        printf("  largest |x - 1|     %.2e (b is A times ones)\n", distance_from_ones(x));
}

static void print_preview(yoke_matrix x) {
    puts("x =");
    for (int64_t row = 0; row < x.rows && row < PREVIEW_ROWS; row++) {
        for (int64_t column = 0; column < x.columns && column < PREVIEW_COLUMNS; column++)
            printf("%24.16g", *yoke_matrix_at(x, row, column));
        puts(x.columns > PREVIEW_COLUMNS ? "  ..." : "");
    }
    if (x.rows > PREVIEW_ROWS || x.columns > PREVIEW_COLUMNS)
        printf("This is a corner of %" PRId64 " x %" PRId64 " values; -o FILE saves them all.\n",
               x.rows, x.columns);
}

static yoke_status solve(cli_session *session, const solve_settings *settings,
                         linear_system *system) {
    const char *output_path = settings->output_path;
    if (output_path) {
        CLI_TRY(cli_check_output(session, output_path));
        CLI_TRY(yoke_matrix_check_output(session->context, output_path));
    }
    CLI_TRY(read_matrix(session, system));
    CLI_TRY(system->b_path ? read_right_side(session, system)
                           : multiply_by_ones(session, settings->transpose, system));
    CLI_TRY(compute(session, settings, system));
    /* The answer goes last, so that a failure to write the trace leaves none. */
    CLI_TRY(yoke_context_write_trace(session->context));
    if (output_path)
        CLI_TRY(yoke_matrix_write(session->context, output_path, system->x));

    add_results(session, system);
    if (cli_may_print(session)) {
        print_report(system);
        if (output_path)
            printf("Wrote %s\n", output_path);
        else
            print_preview(system->x);
    }
    return YOKE_OK;
}

static yoke_status run_solve(cli_session *session, const void *settings) {
    linear_system system = {.a_path = session->operands[0], .b_path = session->operands[1]};
    yoke_status status = solve(session, settings, &system);
    yoke_matrix_destroy(&system.a);
    yoke_matrix_destroy(&system.b);
    yoke_matrix_destroy(&system.x);
    return status;
}

const cli_command cli_solve_command = {
    .name = "solve",
    .summary = "solve a dense linear system to FP64 accuracy",
    .usage = "A [B] [-o X] [OPTIONS]",
    .description =
        "Solve A X = B: factor A in the cheapest precision that works, and refine X to FP64\n"
        "accuracy. B has a column for each right-hand side; without it, B is A times ones.\n"
        "Files are Matrix Market, NumPy .npy, CSV, TSV or plain text, and may be gzipped.\n",
    .examples = "  yoke solve A.mtx b.mtx -o x.mtx\n"
                "  yoke solve A.npy --precision int16 --json\n",
    .required_operand = "the file that holds the matrix A",
    .most_operands = 2,
    .options = solve_options,
    .settings_size = sizeof(solve_settings),
    .run = run_solve,
};
