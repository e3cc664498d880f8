/* The state and functions shared by the passes from the syntax tree to the IR. */
#pragma once

#include "ir/statement_operands.h"
#include "lang/bounds.h"
#include "lang/suggestion.h"
#include "lang/syntax.h"

typedef struct symbol {
    interned_name *name; /* NULL for a temporary */
    ir_span span;
    ir_var_kind kind;
    const statement *declaration; /* at the top level, or NULL */
    enum { SYMBOL_READY, SYMBOL_WAITING, SYMBOL_RESOLVING, SYMBOL_BROKEN } status;
    syntax_kind block; /* where a local was declared */
    size_t loop_depth; /* at its declaration */
    bool used, is_counter;
    bool is_piecewise_constant; /* a covariate that is constant between rows */
    uint64_t counter_bit;

    /* One of these two: a name for a value that is known when compiling has no variable. */
    ir_var *var;
    const ir_expr *alias;

    /* A state or a column grows to the last element that is set, so its extents are filled in
     * here once its block has been read. */
    ir_expr *extent[2];
    bool has_fixed_extent[2];   /* that extent no longer grows */
    const ir_var *shape_source; /* it grows with this one */

    double index; /* of a loop that is being unrolled; else NaN */
} symbol;

typedef struct {
    diagnostics *d;
    ir_model *model;
    const lang_input *input;

    symbol **by_id; /* beside model->vars */
    symbol **scope; /* every name that is defined here, innermost last */
    size_t scope_count, scope_capacity;
    size_t cells, operation_count, pending_depth;

    syntax_kind block; /* or SYNTAX_LET at the top level */
    size_t loop_depth;
    bool has_dt; /* the reactions have a `dt` */
    bool reads_dt;
    bool dead;                   /* under a condition that is constant and false */
    const ir_expr *target_value; /* what AST_TARGET reads */
} lowering;

/* scope.c: names and variables. */

/* Defines the name until scope_leave. On a redefinition, reports it and returns an anonymous
 * symbol. */
symbol *scope_define(lowering *l, interned_name *n, ir_span span, ir_var_kind kind);
void scope_leave(lowering *l, size_t count);
void scope_report_unknown(lowering *l, const ast_node *n, const char *advice);
ir_var *symbol_add_var(lowering *l, symbol *s, int rank);
void symbol_set_extents(lowering *l, symbol *s, size_t rows, size_t columns);
/* A variable without a name in the model. It is shown as `label`. */
ir_var *scope_add_temporary(lowering *l, const char *label, ir_span span, ir_var_kind kind,
                            int rank);
const char *symbol_describe(const symbol *s); /* "a parameter" */
const char *format_element_name(arena *memory, const ir_var *var, size_t element);

/* evaluate.c: compile-time evaluation. */

typedef struct {
    bool known;
    double value;
    uint64_t counters; /* bit i: it reads counters[i] */
} static_value;

#define ANY_ELEMENT SIZE_MAX

typedef struct static_evaluator {
    lowering *l;
    bool quiet; /* a bad index gives an unknown value, and no error */
    /* Optional. Called for each read of a non-constant; returns the counters that it depends on. */
    uint64_t (*on_read)(struct static_evaluator *e, const ir_expr *read, size_t element);
} static_evaluator;

static_value evaluate(static_evaluator *e, const ir_expr *x);
/* ANY_ELEMENT if an index is not known, or is wrong. */
size_t evaluate_element(static_evaluator *e, const ir_var *var, const ir_expr *const index[2]);
/* Counts towards LIMIT_UNROLLED_OPERATIONS. */
void evaluate_add_cost(lowering *l, ir_span span, size_t cost);

/* Iterates an index over its range: `for (loop_iterator k = loop_start(...); loop_next(&k);)`. It
 * ends at the first error, so that each is reported once. */
typedef struct {
    lowering *l;
    symbol *index;
    double next, last;
    size_t error_count;
    bool known;
} loop_iterator;

loop_iterator loop_start(static_evaluator *e, const ir_var *index, const ir_expr *first,
                         const ir_expr *last);
bool loop_next(loop_iterator *k);

/* lower_expression.c. After an error an expression is NULL, as is every expression that contains
 * it. */

ir_expr *make_number(lowering *l, ir_span span, double value);
const ir_expr *make_op(lowering *l, ir_op op, ir_span span, const ir_expr *a, const ir_expr *b,
                       const ir_expr *c);
const ir_expr *make_read(lowering *l, ir_span span, ir_lvalue lvalue);
MUST_CHECK const ir_expr *lower_expression(lowering *l, const ast_node *n);
MUST_CHECK const ir_expr *lower_sum(lowering *l, const ast_node *n);
/* The first part of it that reads more than constants and loop indices, or NULL. */
const ir_expr *find_variable_part(const ir_expr *x);
MUST_CHECK const ir_expr *lower_static(lowering *l, const ast_node *n, const char *what);
MUST_CHECK bool lower_constant(lowering *l, const ast_node *n, const char *what, double *value);

typedef struct {
    const ir_var *index;
    const ir_expr *first, *last;
} index_range;

/* The elements that `x[i, 1..n]` denotes. */
typedef struct {
    ir_lvalue lvalue;
    index_range range[2]; /* with no index where a single element is named */
} slice;

slice make_full_slice(lowering *l, const ir_var *var, ir_span span);
/* These leave the names of the ranges in scope. */
bool lower_range(lowering *l, const ast_node *n, index_range *range);
MUST_CHECK bool lower_indices(lowering *l, const ast_node *n, bool written, slice *part);
MUST_CHECK bool check_rank(lowering *l, const ast_node *n, const ir_var *var);

/* lower_call.c */

MUST_CHECK const ir_expr *lower_call(lowering *l, const ast_node *call);

/* lower_distribution.c */

/* DISTRIBUTION_COUNT unless it is a call of one. */
ir_distribution_kind find_called_distribution(const ast_node *n);
/* If the call is another language's name for a distribution, reports it. */
bool report_foreign_distribution(lowering *l, const ast_node *call);
/* Matches the arguments to those of `form`, by position and by name. */
bool lower_arguments(lowering *l, const ast_node *call, const ir_distribution_info *form,
                     const ir_expr *arg[3]);
MUST_CHECK bool lower_distribution(lowering *l, const statement *s, ir_stmt *into);

/* lower_assignment.c */

void block_add(lowering *l, ir_block *block, ir_stmt s);
/* Adds the statement, inside a loop for each range. */
void block_add_in_loops(lowering *l, ir_block *block, const slice *part, ir_stmt s);
void block_add_zeros(lowering *l, ir_block *block, const ir_var *var);
/* The statement within the loops that block_add_in_loops put around it, if any. */
const ir_stmt *get_innermost_statement(const ir_stmt *s);
/* For `let`, `const` and `param`: gives the symbol its variable, and sets every element. */
MUST_CHECK bool lower_definition(lowering *l, const statement *s, symbol *defined, ir_block *into);
/* Sets the extents from a target such as `x[1..n]`, leaving the names of its ranges in scope. */
MUST_CHECK bool lower_shape(lowering *l, const ast_node *target, symbol *defined,
                            slice *full_slice);
void lower_assignment(lowering *l, const statement *s, ir_block *into);

/* lower_block.c */

/* Leaves the outermost locals in scope. */
void lower_statements(lowering *l, statement_list list, ir_block *into);
/* Reports the use of `what` in reactions that have no `dt`. */
void require_steps(lowering *l, ir_span span, const char *what);

/* lower_constant.c */

/* A top-level `const` or `let`. */
MUST_CHECK bool lower_value(lowering *l, symbol *s);

/* lower_read.c */

/* Gives the symbol its variable and extents. Returns the file's values, or NULL after an error. */
MUST_CHECK double *lower_read(lowering *l, symbol *s);

/* overrides.c */

/* Overwrites the elements of a constant that an override names. */
void apply_overrides(lowering *l, const symbol *s, double *values);
/* Fails if an override names no constant or parameter. */
MUST_CHECK bool check_overrides(const lowering *l, skua_error *err);

/* lower_declaration.c */

void declare_names(lowering *l, statement_list model);
void resolve_declarations(lowering *l, statement_list model);
/* Gives the value of each option in `allowed` (which ends in NULL), or NULL. */
void read_options(lowering *l, const ast_node *options, const char *const *allowed,
                  const ast_node **found);
bool is_plain_name(const ast_node *n, const char *name);
/* `gap` gives 0, and an error -1. */
double lower_duration(lowering *l, const ast_node *n, const char *what);

/* slots.c */

void assign_slots(lowering *l);

/* lower_date.c */

void lower_time_unit(lowering *l, const statement *s);
MUST_CHECK bool lower_date(lowering *l, const ast_node *n, double *time);

/* lower_model.c */

/* Leaves the top-level names in scope. */
void lower_model(lowering *l, statement_list model);

/* The checks that follow. */

/* Infers the extents of the states or the columns that the block sets. */
void infer_array_extents(lowering *l, ir_block block, ir_var_kind kind);
/* Unrolls every loop and checks: indices in range, nothing read before it is set, and what each
 * column and covariate is used for. After other errors it checks only the indices. */
void check_flow(lowering *l);
/* Divides model->step, which holds a `reactions` block as written, into its two parts. */
void split_reactions(lowering *l, ir_span heading);
/* Fills ir_var.varies, checks what depends on it, and warns of what has no effect. */
void check_dependence(lowering *l);
