/* The syntax tree. */
#pragma once

#include "lang/lex.h"

typedef enum {
    AST_NUMBER,
    AST_DATE,
    AST_STRING,
    AST_TARGET, /* the old value, in `+=` and `-=` */
    AST_NAME,   /* name[items] */
    AST_CALL,   /* name(items) */
    AST_OP,     /* op of items */
    AST_LIST,   /* [items] */
    AST_RANGE,  /* [name in] items[0]..items[1] */
    AST_SUM     /* items[1] for the range items[0] */
} ast_kind;

typedef struct ast_node {
    ast_kind kind;
    ir_span span;
    ir_op op;
    double number;
    interned_name *name;
    const token *label; /* of an argument given by name */
    struct ast_node **items;
    size_t count, height;
} ast_node;

typedef struct {
    ast_node *state;
    ast_node *count; /* NULL for one */
    bool consumed;
} reaction_term;

typedef enum {
    /* These have a target, and a value that is a distribution if `draws`. */
    SYNTAX_SET,
    SYNTAX_LET,
    SYNTAX_CONST,
    SYNTAX_PARAM,
    SYNTAX_LOGDENSITY, /* no target at the top level */
    SYNTAX_REACTION,
    SYNTAX_IF,
    SYNTAX_FOR, /* the value is the range */
    SYNTAX_COUNTER,
    SYNTAX_COVARIATE,
    SYNTAX_TIME, /* the target names the unit, and the value is the date */
    SYNTAX_START,
    SYNTAX_INITIAL,
    SYNTAX_STEP,
    SYNTAX_REACTIONS,
    SYNTAX_OBSERVE,
    SYNTAX_SIMULATE,
    SYNTAX_KIND_COUNT
} syntax_kind;

typedef struct {
    struct statement *items;
    size_t count;
    bool has_syntax_error; /* a statement here, or in a block inside a block, failed to parse */
} statement_list;

typedef struct statement {
    syntax_kind kind;
    ir_span span;
    ast_node *target, *value;
    bool draws;
    ast_node *lower, *upper;
    ast_node *options; /* its items have labels; or NULL */
    statement_list body, else_body;
    reaction_term *terms;
    size_t term_count;
} statement;

/* Reports and omits each statement that fails to parse. */
statement_list parse_model(diagnostics *d, const token *tokens);
