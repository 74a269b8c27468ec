#include "diff_commands.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Whether more than quoting is left for a shell to do: pipes, globs, variables and the like. */
static bool needs_shell(const char *text)
{
    if (g_regex_match_simple("^\\s*(\\w+=|(exec|exit|cd|:|!)(\\s|$))", text, G_REGEX_RAW, 0))
        return true;
    char quote = '\0';
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *at))
            quote = *at;
        else if (quote != '\'' && strchr(quote ? "$`" : "$`|&;<>()*?[~\n", *at))
            return true;
    }
    return false;
}

static bool split_command(const char *text, char ***words, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_shell_parse_argv(text, NULL, words, &cause))
        return true;
    if (cause->code == G_SHELL_ERROR_EMPTY_STRING)
        return fail(error, "-c needs a command, as in -c './app input'");
    return fail(error, "-c %s has a quote that does not end; write it as in a shell", text);
}

/* If one command needs a shell both get one, so that its instructions cancel out. */
static bool prepare(const struct diff_commands *commands, char **programs[SIDE_COUNT],
                    GError **error)
{
    bool in_shell =
        needs_shell(commands->texts[SIDE_OLD]) || needs_shell(commands->texts[SIDE_NEW]);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        char *text = commands->texts[side];
        if (in_shell && *text)
            programs[side] = g_strdupv((char *[]){"/bin/sh", "-c", text, NULL});
        else if (!split_command(text, &programs[side], error))
            return false;
    }
    return scope_options_check(commands->scope, programs[SIDE_OLD], error);
}

static bool count_both(const struct diff_commands *commands, char **const programs[SIDE_COUNT],
                       struct run_result results[SIDE_COUNT], GError **error)
{
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        /* A file is read again from the same place. A pipe cannot be. */
        if (input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        struct run_request request = {.options = commands->scope,
                                      .program = programs[side],
                                      .no_progress = commands->quiet,
                                      .hold_warnings = true};
        if (!run_scope(&request, &results[side], error)) {
            g_prefix_error(error, "the %s command: ", side == SIDE_OLD ? "first" : "second");
            return false;
        }
        if (run_was_interrupted(&results[side])) {
            g_set_error(error, OPTALLY_ERROR, results[side].exit_status,
                        "%s was interrupted, so there is nothing to compare",
                        commands->texts[side]);
            return false;
        }
    }
    return true;
}

static bool count_with_stdout_moved(const struct diff_commands *commands,
                                    char **const programs[SIDE_COUNT],
                                    struct run_result results[SIDE_COUNT], GError **error)
{
    int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (saved < 0)
        return fail(error, "cannot write the report: %s; leave its stream open", g_strerror(errno));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    bool counted = count_both(commands, programs, results, error);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    return counted;
}

bool count_commands(const struct diff_commands *commands, struct run_result results[SIDE_COUNT],
                    GError **error)
{
    char **programs[SIDE_COUNT] = {0};
    bool counted = prepare(commands, programs, error) &&
                   (commands->stdout_to_stderr ? count_with_stdout_moved
                                               : count_both)(commands, programs, results, error);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        g_strfreev(programs[side]);
    return counted;
}
