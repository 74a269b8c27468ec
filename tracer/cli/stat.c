#include "cli.h"

int command_stat(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    print_warning("stat is not available");
    return ERROR_FAILED;
}
