/* Properties of a Gaussian program that only the twisted filter needs. */
#pragma once

#include "graph/program.h"

/* Whether each observation's log density is provably concave in the states. */
bool program_is_log_concave(program *p);
