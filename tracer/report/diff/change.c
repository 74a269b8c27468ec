#include "tracer/comparison.h"

#include <math.h>

int64_t change_amount(struct change change)
{
    return (int64_t)(change.new - change.old);
}

uint64_t change_size(struct change change)
{
    return MAX(change.old, change.new) - MIN(change.old, change.new);
}

static const char *sign_of(struct change change)
{
    return change.new > change.old ? "+" : change.new < change.old ? "-" : "";
}

struct short_text change_text(struct change change)
{
    struct short_text result;
    g_snprintf(result.text, sizeof result.text, "%s%s", sign_of(change),
               text_number(change_size(change)).text);
    return result;
}

struct short_text change_percent_text(struct change change)
{
    if (change.old == change.new)
        return (struct short_text){"0%"};
    if (change.old == 0)
        return (struct short_text){"new"};
    double percent = 100.0 * (double)change_size(change) / (double)change.old;
    /* Enough digits to show a small change, and to keep what is left from looking like nothing. */
    double margin = change.new &&percent < 100 ? MIN(percent, 100 - percent) : percent;
    int decimals = percent >= 1000 ? 0 : (int)CLAMP(1 - floor(log10(margin)), 1, 19);
    struct short_text result;
    g_snprintf(result.text, sizeof result.text, "%s%.*f%%", sign_of(change), decimals, percent);
    return result;
}

struct short_text change_ratio_text(struct change change)
{
    if (change.old == 0)
        return (struct short_text){"-"};
    double ratio = (double)change.new / (double)change.old;
    if (ratio > 0 && ratio < 0.0005)
        return (struct short_text){"<0.001"};
    struct short_text result;
    g_snprintf(result.text, sizeof result.text, "%.*f", ratio < 100 ? 3 : 0, ratio);
    return result;
}
