/* What yoke solve says of its answer, in JSON and to people. */
#include <inttypes.h>
#include <math.h>

#include "solve_system.h"

#define PREVIEW_ROWS 8
#define PREVIEW_NUMBERS 3 /* in a row */

static double distance_from_ones(const yoke_matrices *x) {
    double largest = 0;
    for (int64_t index = 0; index < x->count; index++) {
        yoke_matrix one = yoke_stack_at(x->stack, index);
        for (int64_t row = 0; row < one.rows; row++) {
            const double *value = yoke_matrix_at(one, row, 0);
            largest = fmax(largest, hypot(value[0] - 1, one.field == YOKE_COMPLEX ? value[1] : 0));
        }
    }
    return largest;
}

/* What one system and a stack both report. */
static yoke_stack_report totals(const cli_system *system) {
    const yoke_solve_report *report = &system->report;
    if (system->x.stacked)
        return system->stack_report;
    return (yoke_stack_report){.kernel = report->kernel,
                               .iterations = report->iterations,
                               .backward_error = report->backward_error,
                               .seconds = report->seconds};
}

static void add_totals(cli_session *session, const cli_system *system) {
    const yoke_stack_report total = totals(system);
    const yoke_matrix x = system->x.stack.first;
    const cli_json_field fields[] = {
        {"n", json_integer(x.rows)},
        {"right_hand_sides", json_integer(x.columns)},
        {"systems", json_integer(system->x.count)},
        {"field", json_string(x.field == YOKE_COMPLEX ? "complex" : "real")},
        {"seconds", cli_json_number(total.seconds)},
        {"threads", json_integer(yoke_context_threads(session->context))},
        {"kernel", cli_json_text(total.kernel)},
        {"iterations", json_integer(total.iterations)},
        {"backward_error", cli_json_number(total.backward_error)},
        {"forward_error",
         system->b_path ? json_null() : cli_json_number(distance_from_ones(&system->x))},
        {0},
    };
    cli_result_add(session, cli_json_object(fields));
}

static void add_factors(cli_session *session, const yoke_solve_report *report) {
    const cli_json_field fields[] = {
        {"precision", json_string(yoke_precision_name(report->precision))},
        {"int8_share", cli_json_number(report->int8_share)},
        {"method", json_string(yoke_method_name(report->method))},
        {"devices", cli_json_names(report->devices)},
        {"factorizations", json_integer(report->factorizations)},
        {"equilibrated", json_boolean(report->equilibrated)},
        {"condition_estimate", cli_json_number(report->condition_estimate)},
        {0},
    };
    cli_result_add(session, cli_json_object(fields));
}

/* Each system has its own precision and condition, but scripts count on those keys. */
static void add_stack(cli_session *session, const yoke_stack_report *report) {
    const cli_json_field fields[] = {
        {"precision", json_null()},
        {"condition_estimate", json_null()},
        {"solved_singly", json_integer(report->solved_singly)},
        {0},
    };
    cli_result_add(session, cli_json_object(fields));
}

static void print_factors(const yoke_solve_report *report) {
    printf("  precision           %s", yoke_precision_name(report->precision));
    if (report->int8_share > 0 && report->precision != YOKE_PRECISION_INT8)
        printf(", with %.0f%% of the updates in int8", 100 * report->int8_share);
    if (report->factorizations > 1)
        printf(" (factorisation number %d)", report->factorizations);
    printf("\n  method              %s%s\n", yoke_method_name(report->method),
           report->equilibrated ? ", equilibrated" : "");
    printf("  devices             %s\n", report->devices);
}

static void print_summary(const cli_system *system) {
    const yoke_stack_report total = totals(system);
    const yoke_matrices *array = &system->x;
    const yoke_matrix x = array->stack.first;
    printf("Solved ");
    if (array->stacked)
        printf("%" PRId64 " system%s of ", array->count, cli_plural(array->count));
    printf("%" PRId64 "%s equation%s for %" PRId64 " right-hand side%s in %.3g s\n", x.rows,
           x.field == YOKE_COMPLEX ? " complex" : "", cli_plural(x.rows), x.columns,
           cli_plural(x.columns), total.seconds);
    if (array->stacked)
        printf("  solved singly       %" PRId64 "\n", total.solved_singly);
    else
        print_factors(&system->report);
    printf("  kernel              %s\n", total.kernel);
    printf("  iterations          %d\n", total.iterations);
    printf("  backward error      %.2e\n", total.backward_error);
    if (!array->stacked)
        printf("  condition estimate  %.2e\n", system->report.condition_estimate);
    if (!system->b_path)
        printf("  largest |x - 1|     %.2e (b is A times ones)\n", distance_from_ones(array));
}

static void print_value(const double *value, yoke_field field) {
    printf("%24.16g", value[0]);
    if (field == YOKE_COMPLEX)
        printf(" %c %.16gi", signbit(value[1]) ? '-' : '+', fabs(value[1]));
}

static void print_preview(const yoke_matrices *array) {
    const yoke_matrix x = array->stack.first;
    const int64_t columns = PREVIEW_NUMBERS / yoke_parts(x.field);
    puts(array->stacked ? "x of system 1 =" : "x =");
    for (int64_t row = 0; row < x.rows && row < PREVIEW_ROWS; row++) {
        for (int64_t column = 0; column < x.columns && column < columns; column++)
            print_value(yoke_matrix_at(x, row, column), x.field);
        puts(x.columns > columns ? "  ..." : "");
    }
    if (array->count > 1)
        printf("-o FILE.npy saves the answers of all %" PRId64 " systems.\n", array->count);
    else if (x.rows > PREVIEW_ROWS || x.columns > columns)
        printf("This is a corner of %" PRId64 " x %" PRId64 " values; -o FILE saves them all.\n",
               x.rows, x.columns);
}

void cli_system_report(cli_session *session, const cli_system *system, const char *output_path) {
    add_totals(session, system);
    if (system->x.stacked)
        add_stack(session, &system->stack_report);
    else
        add_factors(session, &system->report);
    if (!cli_may_print(session))
        return;
    print_summary(system);
    if (output_path)
        printf("Wrote %s\n", output_path);
    else
        print_preview(&system->x);
}
