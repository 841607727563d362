/* yoke completion: print one of the scripts in shells/. */
#include "commands.h"
#include "values.h"

extern const char cli_bash_script[];
extern const char cli_zsh_script[];
extern const char cli_fish_script[];

static const struct {
    const char *name;
    const char *script;
} shells[] = {{"bash", cli_bash_script}, {"zsh", cli_zsh_script}, {"fish", cli_fish_script}, {0}};

static const char *shell_choice(int index) {
    return shells[index].name;
}

static yoke_status run_completion(cli_session *session, const void *settings) {
    (void)settings;
    const char *name = session->operands[0];
    int shell;
    cli_text expected = {0};
    if (!cli_parse_choice(&(cli_option){.choice = shell_choice}, name, &shell, &expected))
        return cli_fail(session, YOKE_ERR_ARGUMENT, "the shell cannot be '%.200s': expected %s",
                        name, expected.chars);
    cli_result_add(session, json_pack("{s:s}", "script", shells[shell].script));
    if (!session->shared.json)
        fputs(shells[shell].script, stdout);
    return YOKE_OK;
}

const cli_command cli_completion_command = {
    .name = "completion",
    .summary = "print the script that lets a shell complete yoke's words",
    .usage = "SHELL",
    .description =
        "Print the script that makes Tab complete commands, options, their values and devices.\n"
        "SHELL is bash, zsh or fish. Add that shell's line below to its start-up file; in zsh, "
        "put\n"
        "it after compinit. The script asks yoke at each Tab, so it never goes out of date.\n",
    .examples = "  eval \"$(yoke completion bash)\"\n"
                "  eval \"$(yoke completion zsh)\"\n"
                "  yoke completion fish | source\n",
    .required_operand = "the name of a shell",
    .most_operands = 1,
    .operand_choice = shell_choice,
    .needs_no_context = true,
    .run = run_completion,
};
