/* A program as the C source of a kernel. */
#pragma once

#include "base/text.h"
#include "graph/program.h"

/* The source defines one sk_kernel, named `skua_kernel`. */
MUST_CHECK bool emit_kernel(const program *p, text *out, skua_error *err);
