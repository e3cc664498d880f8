/* A table's dialect as fit.json stores it. Records and columns are numbered from 1. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "data/dialect.h"

/* Returns NULL if memory runs out. */
MUST_CHECK json_t *dialect_encode(const table_dialect *dialect);

/* Returns false if `object` is not a valid encoding. */
MUST_CHECK bool dialect_decode(json_t *object, table_dialect *dialect);
