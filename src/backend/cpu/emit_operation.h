/* One operation as a C statement. Nothing that a user wrote appears in it but numbers. */
#pragma once

#include "base/text.h"
#include "graph/schedule.h"

void emit_number_literal(text *out, double value);

/* For a vector operation, the statement handles vector `v`. */
void emit_operation(text *out, const schedule *s, const node *n);
/* Writes or reads the memory of a spilled value. */
void emit_spill(text *out, const schedule *s, const node *n);
void emit_reload(text *out, const schedule *s, const node *n);

void emit_draw(text *out, const schedule *s, const node *n);
void emit_loop(text *out, const schedule *s, const node *n);
