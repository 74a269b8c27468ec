#include "cli.h"

int command_annotate(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    print_warning("annotate is not available");
    return ERROR_FAILED;
}
