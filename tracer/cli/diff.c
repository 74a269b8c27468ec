#include "cli.h"

int command_diff(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    print_warning("diff is not available");
    return ERROR_FAILED;
}
