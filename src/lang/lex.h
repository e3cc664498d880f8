/* Model text to tokens. */
#pragma once

#include "lang/diagnostics.h"

/* Interned, so that names compare as pointers. */
typedef struct interned_name {
    const char *text;
    struct interned_name *next;
    struct symbol *symbol;     /* its binding in the current scope */
    bool reassigned;           /* some statement sets it without `let` */
    bool in_invalid_statement; /* it is in a statement that failed to parse, which may define it */
    bool initial_local;        /* `initial` declares it with `let` */
    ir_span local;             /* the last `let` or loop that defined it and has ended */
} interned_name;

typedef enum {
    TOKEN_END,
    TOKEN_BREAK, /* `;` or the end of a line */
    TOKEN_BAD,   /* already reported */
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_DATE,
    TOKEN_STRING,
    TOKEN_OPEN_BRACE,
    TOKEN_CLOSE_BRACE,
    TOKEN_OPEN_PAREN,
    TOKEN_CLOSE_PAREN,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_CONST,
    TOKEN_PARAM,
    TOKEN_LET,
    TOKEN_LOGDENSITY,
    TOKEN_IF,
    TOKEN_FOR,
    /* A statement continues after these, even on a new line. */
    TOKEN_THEN,
    TOKEN_ELSE,
    TOKEN_IN,
    TOKEN_AT,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_NOT,
    TOKEN_COMMA,
    TOKEN_RANGE,
    TOKEN_ARROW,
    TOKEN_TILDE,
    TOKEN_ASSIGN,
    TOKEN_PLUS_ASSIGN,
    TOKEN_MINUS_ASSIGN,
    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_STAR,
    TOKEN_SLASH,
    TOKEN_CARET,
    TOKEN_LT,
    TOKEN_LE,
    TOKEN_GT,
    TOKEN_GE,
    TOKEN_EQ,
    TOKEN_NE
} token_kind;

typedef struct {
    token_kind kind;
    ir_span span;
    double number;       /* a date is the number YYYYMMDD */
    interned_name *name; /* of a name or a string */
} token;

/* The last token is TOKEN_END. The thread must be in the C locale. */
const token *lex(diagnostics *d, size_t length);
