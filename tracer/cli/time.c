#include "cli.h"

int command_time(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    print_warning("time is not available");
    return ERROR_FAILED;
}
