/* A line for each call stack, as flame graph tools read them: "main;solve;dot 1200". */
#include "formats.h"

#include "tracer/calls.h"

#include <inttypes.h>

bool write_folded(const struct report *report, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) stacks = profile_stacks(report->profile);
    g_autoptr(GString) path = g_string_new(NULL);
    size_t ends[STACK_MOST_DEPTH];
    for (guint i = 0; i < stacks->len; i++) {
        const struct call_stack *stack = &g_array_index(stacks, struct call_stack, i);
        g_autofree char *name = text_safe(stack_name(stack));
        g_string_truncate(path, stack->depth ? ends[stack->depth - 1] : 0);
        if (stack->depth)
            g_string_append_c(path, ';');
        /* The format has no way to quote its separator. */
        g_string_append(path, g_strdelimit(name, ";", ':'));
        ends[stack->depth] = path->len;
        if (stack->self)
            fprintf(report->out, "%s %" PRIu64 "\n", path->str, stack->self);
    }
    return true;
}
