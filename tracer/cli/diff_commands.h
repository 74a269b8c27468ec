/* Counts the two commands of `optally diff -c`. */
#ifndef CLI_DIFF_COMMANDS_H
#define CLI_DIFF_COMMANDS_H

#include "run.h"

#include "tracer/comparison.h"

struct diff_commands {
    char *const *texts; /* the old and the new one */
    const struct scope_options *scope;
    bool stdout_to_stderr; /* the programs' output would spoil the format */
    bool quiet;
};

/* Refuses what is wrong with either command before it runs one. Clear the results either way. */
bool count_commands(const struct diff_commands *commands, struct run_result results[SIDE_COUNT],
                    GError **error);

#endif
