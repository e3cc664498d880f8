/* What a model's text says about the shape of its posterior. */
#pragma once

#include "ir/ir.h"
#include "target/standardization.h"

enum { MAX_LOCATION_TERMS = 4 };

typedef struct {
    /* It enters a comparison, a rounding or a periodic function, so narrow modes are likely. */
    bool is_multimodal;
    /* For an array that the model uses as location + scale * z[i], the expression of the scale and
     * the terms of the location. They read no such array, even through a prior. Otherwise NULL. */
    const ir_expr *scale, *location_terms[MAX_LOCATION_TERMS];
} variable_structure;

/* Fills an entry for each of the model's variables, by id. */
void find_structure(const ir_model *model, variable_structure *variables);

/* The location and scale of a variable that has them, at these values. */
standardization evaluate_structure(const variable_structure *variable, const double *values);
