/* The program shares the terminal, and may be in the middle of a line or a prompt. So the count
 * stands at the right margin, and the cursor is put back where the program left it. */
#include "progress.h"

#include "tracer/text.h"

#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define ERASE_FROM_COLUMN "\033[%dG\033[K"

/* Not from the background, nor over a program that draws the screen or edits a line itself. */
static bool may_draw(void)
{
    struct termios modes;
    if (tcgetattr(STDERR_FILENO, &modes) != 0 || !(modes.c_lflag & ICANON))
        return false;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return (foreground <= 0 || foreground == getpgrp()) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void progress_show(struct progress *progress, uint64_t instructions, double seconds)
{
    if (seconds < 1 || !may_draw())
        return;
    struct style style = style_for(STDERR_FILENO);
    g_autofree char *text =
        g_strdup_printf("[%s instructions, %.0f s]", text_number(instructions).text, seconds);
    int column = style.width - (int)strlen(text);
    if (column < 1)
        return;
    progress->column = progress->column ? MIN(progress->column, column) : column;
    fprintf(stderr, SAVE_CURSOR ERASE_FROM_COLUMN "%s%s%s" RESTORE_CURSOR, progress->column,
            colour_on(&style, COLOUR_DIM), text, colour_off(&style, COLOUR_DIM));
}

void progress_hide(struct progress *progress)
{
    if (progress->column && may_draw())
        fprintf(stderr, SAVE_CURSOR ERASE_FROM_COLUMN RESTORE_CURSOR, progress->column);
    progress->column = 0;
}
