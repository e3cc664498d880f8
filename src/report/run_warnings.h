/* The verdict on a run, in words. */
#pragma once

#include "infer/diagnostics/verdict.h"

/* A heading in docs/warnings.md. */
const char *get_fault_code(run_fault fault);

/* Appends the cause, and what to try. */
void describe_fault(const sampler_report *report, run_fault fault, text *out);

/* Appends why the draws were last discarded. */
void describe_restart(const draw_set *draws, text *out);
