/* The report: one HTML file that holds its data, its scripts and the libraries that they use. */
#pragma once

#include <jansson.h>

#include "base/text.h"

/* Appends the page that shows `report`, a Report of page/report.d.ts. */
MUST_CHECK bool page_write(const json_t *report, text *out, skua_error *err);

/* Whether a file starts as a report does, and so may be replaced by another. */
bool page_is_report(const char *bytes, size_t length);
