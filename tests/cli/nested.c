/* A tree of commands with groups in it, under the real main() and the real writer of man pages. */
#include "commands.h"
#include "values.h"

typedef struct {
    int64_t rank;
} cp_settings;

static const cli_option cp_options[] = {
    {"rank", 'r', "R", cli_parse_count, .most = 9, .help = ".a dot, a \\fB, a ' and 100%"},
    {0},
};

static yoke_status run_cp(cli_session *session, const void *settings) {
    printf("rank %d of %s\n", (int)((const cp_settings *)settings)->rank, session->operands[0]);
    return YOKE_OK;
}

static const cli_command cp_command = {
    .name = "cp",
    .summary = "decompose",
    .usage = "T",
    .description = "Decompose T, whose name ends in\n.tns or\n'txt'.\n",
    .examples = "  yoke tensor cp T -r 2\n",
    .required_operand = "a tensor",
    .most_operands = 1,
    .options = cp_options,
    .settings_size = sizeof(cp_settings),
    .run = run_cp,
};

static const cli_command tensor_group = {
    .name = "tensor",
    .summary = "work on tensors",
    .usage = "COMMAND",
    .description = "A group.\n",
    .examples = "  yoke tensor cp T\n",
    .commands = (const cli_command *const[]){&cp_command, NULL},
};

const cli_command cli_root_command = {
    .name = "yoke",
    .summary = "the top",
    .usage = "COMMAND",
    .description = "The top.\n",
    .examples = "  yoke tensor --help\n",
    .commands = (const cli_command *const[]){&tensor_group, NULL},
};
