#include "cli.h"

int command_trace(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    print_warning("trace is not available");
    return ERROR_FAILED;
}
