/* A checked model. Names are resolved, constants are folded and whole-array statements are loops.
 * Parameters always stay variables, so that fixing one needs no new kernel. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "ir/distribution_info.h"

typedef struct {
    uint32_t line;           /* from 1 */
    uint32_t offset, length; /* bytes of the model's text */
} ir_span;

typedef enum {
    VAR_CONST,     /* an array of numbers; scalar constants are folded away */
    VAR_PARAM,     /* slot: in the values */
    VAR_DERIVED,   /* a top-level `let`; slot: in the values */
    VAR_COVARIATE, /* slot: among the covariates */
    VAR_COLUMN,    /* slot: among the observed columns */
    VAR_STATE,     /* slot: among the states; counters too */
    VAR_LOCAL,
    VAR_INDEX /* of a `for` or a `sum` */
} ir_var_kind;

/* What a variable may vary with, through its assignments and the conditions around them. */
enum {
    VARIES_INDEX = 1,
    VARIES_PARAM = 2,
    VARIES_TIME = 4, /* t, dt or a covariate */
    VARIES_COLUMN = 8,
    VARIES_PARTICLE = 16 /* a state or a draw */
};

typedef struct {
    const char *name;
    ir_span span;
    ir_var_kind kind;
    size_t id; /* its index in ir_model.vars */
    unsigned varies;
    int rank;
    size_t extent[2];     /* 1 beyond the rank */
    size_t size, slot;    /* element [i, j] is at slot + (i - 1) * extent[1] + (j - 1) */
    const double *values; /* VAR_CONST */
} ir_var;

typedef enum {
    OP_NUMBER,
    OP_READ, /* var[arg[0], arg[1]], counting from 1 */
    OP_TIME,
    OP_DT,
    OP_SUM, /* of arg[2], for var in arg[0]..arg[1] */
    OP_IF,  /* arg[0] ? arg[1] : arg[2] */
    OP_NORMAL_CDF,
    /* Two arguments. */
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_POW,
    OP_MOD,
    OP_MIN,
    OP_MAX,
    OP_LT,
    OP_LE,
    OP_GT,
    OP_GE,
    OP_EQ,
    OP_NE,
    OP_AND,
    OP_OR,
    /* One argument. */
    OP_NEG,
    OP_NOT,
    OP_EXP,
    OP_EXPM1,
    OP_LOG,
    OP_LOG1P,
    OP_SQRT,
    OP_ABS,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_TANH,
    OP_ATAN,
    OP_LOGIT,
    OP_INV_LOGIT,
    OP_LGAMMA,
    OP_IS_FINITE,
    OP_COUNT
} ir_op;

/* NaN propagates through everything but is_finite and a branch not taken. So a comparison with NaN
 * is NaN, as is an `if` expression on it; `0 and NaN` is 0 and `1 or NaN` is 1, as in R. */
typedef struct ir_expr {
    ir_op op;
    ir_span span;
    double number;
    const ir_var *var;
    const struct ir_expr *arg[3];
} ir_expr;

/* The value of an operation from OP_IF on. */
double ir_op_apply(ir_op op, const double arg[3]);

typedef struct {
    ir_distribution_kind kind;
    const ir_expr *arg[3];
    const ir_expr *lower, *upper; /* both NULL unless truncated */
} ir_distribution;

/* One element of a variable. Its indices depend only on constants and loop indices. */
typedef struct {
    const ir_var *var;
    const ir_expr *index[2];
} ir_lvalue;

typedef struct {
    ir_lvalue state;
    const ir_expr *count; /* an integer constant: below 0 on the left of the arrow */
} ir_change;

typedef enum {
    STMT_ASSIGN,     /* lvalue = value */
    STMT_DRAW,       /* lvalue ~ distribution */
    STMT_PRIOR,      /* lvalue, a parameter, ~ distribution */
    STMT_OBSERVE,    /* lvalue, a column, ~ distribution */
    STMT_LOGDENSITY, /* lvalue, a column, has the log density `value` */
    STMT_REACTION,   /* `changes` at the total rate `value` */
    STMT_IF,         /* value ? body : else_body; NaN fails the particle */
    STMT_FOR         /* body, for lvalue.var in first..last: constants and outer indices */
} ir_stmt_kind;

typedef struct {
    struct ir_stmt *stmts;
    size_t count;
} ir_block;

typedef struct ir_stmt {
    ir_stmt_kind kind;
    ir_span span;
    ir_lvalue lvalue;
    const ir_expr *value, *first, *last;
    ir_distribution distribution;
    ir_block body, else_body;
    ir_change *changes;
    size_t change_count;
} ir_stmt;

typedef enum { DYNAMICS_STEP, DYNAMICS_EXACT, DYNAMICS_LEAP } ir_dynamics;

typedef enum {
    STEPS_UNIT,   /* one per time unit */
    STEPS_MAX_DT, /* equal steps of at most max_dt */
    STEPS_PER_GAP /* `dt = gap`, and reactions without dt */
} ir_step_rule;

typedef enum { WINDOW_DEFAULT, WINDOW_GAP, WINDOW_FIXED, WINDOW_SINCE_OBSERVED } ir_window;

typedef struct {
    const ir_var *var; /* with WINDOW_SINCE_OBSERVED, perhaps a view of one element of an array */
    ir_window window;
    double length; /* WINDOW_FIXED */
} ir_counter;

enum { IR_MAX_COUNTERS = 64 }; /* declarations, so that a set of them fits in a word */

/* One slot of the values, states, covariates or columns. */
typedef struct {
    const char *name; /* `b`, `b[2]`, `C[1,2]` */
    const ir_var *var;
} ir_slot;

typedef struct {
    bool observed; /* some statement gives its distribution; an array may have elements that none
                      does */
    bool is_count;
    bool simulated;    /* has a distribution, or the simulate block assigns it */
    uint64_t counters; /* bit i: its distribution reads counters[i] */
    ir_span span;
} ir_column;

typedef struct {
    bool constant;      /* holds between rows; otherwise linear */
    bool between_given; /* the declaration has `between = ...` */
    bool in_initial, in_dynamics, in_observe;
} ir_covariate;

typedef enum { UNIT_NONE, UNIT_DAYS, UNIT_WEEKS, UNIT_MONTHS, UNIT_YEARS } ir_time_unit;

/* Something in a valid model that its author should see. Show it with lang_format_diagnostic. */
typedef struct {
    ir_span span;
    const char *message;
    bool warning; /* probably a mistake, for every command to show; otherwise a note for `check` */
} ir_diagnostic;

typedef struct {
    arena memory;
    const char *file, *source;
    ir_diagnostic *diagnostics; /* in the order of the text */
    size_t diagnostic_count;

    ir_var **vars;
    size_t var_count;
    /* The values are the parameters, then what is derived from them. */
    ir_slot *values, *states, *covariates, *columns;
    size_t param_count, value_count, state_count, covariate_count, column_count;
    ir_column *column_uses;
    ir_covariate *covariate_uses;
    ir_counter *counters;
    size_t counter_count;
    /* The derived value that sums the top-level `logdensity` terms, or NULL. */
    const ir_var *extra_loglik;

    /* Priors and derived values, each after all that it reads. */
    ir_block declare;
    /* Every state that is not a counter is assigned here before it is read. */
    ir_block initial;
    /* For DYNAMICS_STEP the step. For reactions, what runs once per step before them. */
    ir_block step;
    /* Reactions, and the locals that follow the states. It draws nothing and assigns no state, and
     * may read the locals of `step`. */
    ir_block reactions;
    ir_block observe;
    /* Runs after `observe`, sees its outermost locals, and assigns or draws columns. */
    ir_block simulate;

    ir_dynamics dynamics;
    ir_step_rule step_rule;
    double max_dt;
    bool has_start;
    double start;
    ir_time_unit time_unit;
    int origin[3]; /* year, month and day of time 0 */
} ir_model;
