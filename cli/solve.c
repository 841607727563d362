/* yoke solve: read A and B, solve A X = B, and write X. */
#include "commands.h"
#include "solve_system.h"
#include "values.h"

/* While A and B have no more entries than this, the library works on the caller's thread alone,
 * and starting the others would take longer than the solve. */
#define SMALL_ENTRIES (128 * 128)

typedef struct {
    const char *output_path;
    int precision;
    int method;
    bool transpose;
    bool adjoint;
    int64_t panel_width;
    int64_t interval;
    int scaling;
} solve_settings;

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
    {"adjoint", FIELD(adjoint), .help = "solve with the conjugate transpose of A"},
    {"nb", 0, "NB", cli_parse_count, FIELD(panel_width), .most = 4096,
     .help = "columns in a panel (default: tuned)"},
    {"interval", 0, "K", cli_parse_count, FIELD(interval), .most = INT_MAX,
     .help = "consecutive block columns dealt to one device (default: tuned)"},
    {"scaling", 0, "S", cli_parse_choice, FIELD(scaling), .choice = cli_scaling_choice,
     .help = "whether to scale rows and columns first"},
    {0},
};

static bool is_small(const cli_system *system) {
    yoke_matrix x = system->x.stack.first;
    double widest = (double)(x.rows > x.columns ? x.rows : x.columns);
    return (double)system->x.count * (double)x.rows * widest <= SMALL_ENTRIES;
}

static yoke_status compute(cli_session *session, cli_system *system) {
    yoke_context *context = session->context;
    if (!is_small(system))
        CLI_TRY(yoke_context_start(context));
    yoke_stack a = system->a.stack;
    yoke_stack b = system->b.stack;
    yoke_stack x = system->x.stack;
    system->stack_report.failed = -1;
    yoke_status status =
        system->x.stacked
            ? yoke_solve_stack(context, system->x.count, a, b, x, &system->options,
                               &system->stack_report)
            : yoke_solve(context, a.first, b.first, x.first, &system->options, &system->report);
    if (status == YOKE_OK)
        return YOKE_OK;
    if (system->stack_report.failed >= 0)
        cli_result_add(session, json_pack("{s:I}", "failed_system",
                                          (json_int_t)system->stack_report.failed + 1));
    return cli_fail(session, status, "%s: %s", system->a_path, yoke_context_error(context));
}

static yoke_status solve(cli_session *session, const char *output_path, cli_system *system) {
    yoke_context *context = session->context;
    if (output_path) {
        CLI_TRY(cli_check_output(session, output_path));
        CLI_TRY(yoke_matrix_check_output(context, output_path));
    }
    CLI_TRY(cli_system_read(session, system));
    if (output_path && system->x.stacked)
        CLI_TRY(yoke_matrices_check_output(context, output_path, true));
    CLI_TRY(compute(session, system));
    /* The answer goes last, so that a failure to write the trace leaves none. */
    CLI_TRY(yoke_context_write_trace(context));
    if (output_path)
        CLI_TRY(yoke_matrices_write(context, output_path, system->x));
    cli_system_report(session, system, output_path);
    return YOKE_OK;
}

static yoke_status run_solve(cli_session *session, const void *untyped_settings) {
    const solve_settings *settings = untyped_settings;
    if (settings->transpose && settings->adjoint)
        return cli_fail(session, YOKE_ERR_ARGUMENT, "give --transpose or --adjoint, not both");
    cli_system system = {.a_path = session->operands[0], .b_path = session->operands[1]};
    system.options = (yoke_solve_options){
        .precision = (yoke_precision)settings->precision,
        .method = (yoke_method)settings->method,
        .transpose = settings->transpose || settings->adjoint,
        .conjugate = settings->adjoint,
        .panel_width = settings->panel_width,
        .interval = settings->interval,
        .scaling = (yoke_scaling)settings->scaling,
        .seed = session->shared.seed,
    };
    yoke_status status = solve(session, settings->output_path, &system);
    cli_system_release(&system);
    return status;
}

const cli_command cli_solve_command = {
    .name = "solve",
    .summary = "solve a dense linear system to FP64 accuracy",
    .usage = "A [B] [-o X] [OPTIONS]",
    .description =
        "Solve A X = B: factor A in the cheapest precision that works, and refine X to FP64\n"
        "accuracy. B has a column for each right-hand side; without it, B is A times ones.\n"
        "Files are Matrix Market, NumPy .npy, CSV, TSV or plain text, and may be gzipped.\n"
        "X is complex if A or B is. A .npy file with three dimensions is a stack of systems.\n",
    .examples = "  yoke solve A.mtx b.mtx -o x.mtx\n"
                "  yoke solve A.npy --precision int16 --json\n"
                "  yoke solve stack.npy b.npy -o x.npy\n",
    .required_operand = "the file that holds the matrix A",
    .most_operands = 2,
    .options = solve_options,
    .settings_size = sizeof(solve_settings),
    .run = run_solve,
};
