/* The state and helpers shared by the statement and expression parsers. */
#pragma once

#include "lang/syntax.h"

typedef struct {
    diagnostics *d;
    const token *cursor;
    const token *open_bracket; /* the innermost round or square bracket that is open */
    size_t depth, skipped_count;
    jmp_buf *recover; /* abandons the current statement */
} parser;

#define parser_fail(p, ...) (diagnostics_add_error((p)->d, __VA_ARGS__), longjmp(*(p)->recover, 1))
_Noreturn void parser_fail_expected(parser *p, const char *what);
bool parser_accept(parser *p, token_kind kind);
const token *parser_expect(parser *p, token_kind kind, const char *what);
/* Counts one more level of nesting, and the caller decrements `depth` afterwards. */
void parser_descend(parser *p);

/* It spans from `start` to the last token read. NULL items are omitted. */
ast_node *parser_make_node(parser *p, ast_kind kind, ir_span start, ast_node *a, ast_node *b,
                           ast_node *c);

ast_node *parse_expression(parser *p);
ast_node *parse_primary(parser *p);
ast_node *parse_lvalue(parser *p);
ast_node *parse_loop_range(parser *p);
/* Reads a bracketed list, from its opening bracket, into the items of `into`. */
void parse_arguments(parser *p, ast_node *into);
