/* A comparison as one self-contained web page. A report's page is among the formats of report.h. */
#ifndef TRACER_HTML_H
#define TRACER_HTML_H

#include "tracer/comparison.h"

comparison_writer write_comparison_html;

#endif
