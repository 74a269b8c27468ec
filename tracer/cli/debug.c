#include "cli.h"

int command_debug(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    print_warning("debug is not available");
    return ERROR_FAILED;
}
