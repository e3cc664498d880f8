/* The samplers. sk_draw_X(rng, vectors, out, arguments...) fills `vectors` vectors, SK_BLOCK lanes
 * at most, and `out` overlaps no argument. Each is exact to rounding error. Invalid arguments give
 * an arbitrary result, and never an endless loop.
 *
 * A family that can be truncated also has sk_X_log_mass(shapes..., lower, upper), the log
 * probability of an interval, and sk_draw_X_between. */
#pragma once

#include "runtime/distributions/beta.h"
#include "runtime/distributions/counts.h"
#include "runtime/distributions/gamma.h"
#include "runtime/distributions/normal.h"
#include "runtime/distributions/student_t.h"
#include "runtime/distributions/uniform.h"
