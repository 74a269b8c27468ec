#include "tracer/base.h"

GQuark optally_error_quark(void)
{
    return g_quark_from_static_string("optally-error");
}

bool fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(OPTALLY_ERROR, ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}
