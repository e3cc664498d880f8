/* The largest model that is accepted. docs/language.md states these. */
#pragma once

enum {
    LIMIT_SOURCE_BYTES = 1 << 20,
    LIMIT_NAME_BYTES = 200,
    LIMIT_NESTING = 100, /* brackets and blocks inside one another */
    LIMIT_EXPRESSION_DEPTH =
        2000, /* operations in a chain, and unresolved definitions in a dependency chain */
    LIMIT_ARRAY = 1000000, /* elements of one array */
    LIMIT_CELLS = 4000000, /* elements of all variables together */
    LIMIT_PARAMS = 1000,   /* elements, as are the next three */
    LIMIT_STATES = 10000,  /* with the counters */
    LIMIT_SERIES = 10000,  /* observed columns, and covariates */
    LIMIT_VALUES = 100000, /* parameters and what is derived from them */
    LIMIT_REACTIONS = 100000,
    LIMIT_NOTES = 50, /* further notes are dropped, as are warnings beyond twice this */
    LIMIT_UNROLLED_OPERATIONS = 20000000 /* operations with every loop unrolled */
};
