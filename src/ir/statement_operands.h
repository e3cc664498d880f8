/* Iteration over a statement's expressions. */
#pragma once

#include "ir/ir.h"

enum { STMT_OPERAND_COUNT = 6 };

/* The expressions that a statement reads, some of them NULL. */
static inline const ir_expr *get_statement_operand(const ir_stmt *s, int i)
{
    const ir_expr *operands[STMT_OPERAND_COUNT] = {s->value,
                                                   s->distribution.arg[0],
                                                   s->distribution.arg[1],
                                                   s->distribution.arg[2],
                                                   s->distribution.lower,
                                                   s->distribution.upper};
    return operands[i];
}
