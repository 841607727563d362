/* The equations of yoke solve: one system, or a stack of them. */
#ifndef YOKE_CLI_SOLVE_SYSTEM_H
#define YOKE_CLI_SOLVE_SYSTEM_H

#include <yoke/files.h>

#include "session.h"

typedef struct {
    const char *a_path;
    const char *b_path; /* NULL: b is A times ones */
    yoke_solve_options options;
    /* One that serves every system has a stride of 0. x is stacked if either of the others is. */
    yoke_matrices a;
    yoke_matrices b;
    yoke_matrices x;
    yoke_solve_report report;
    yoke_stack_report stack_report; /* instead, if x is stacked */
} cli_system;

/* Given the paths and options, read or make A and B, match their shapes, and make room for X. */
yoke_status cli_system_read(cli_session *session, cli_system *system);

void cli_system_release(cli_system *system);

/* Describe a solved system in the JSON and in the summary. output_path is NULL if X is unsaved. */
void cli_system_report(cli_session *session, const cli_system *system, const char *output_path);

#endif
