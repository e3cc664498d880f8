/* Parses expressions by precedence climbing. */
#include "lang/bounds.h"
#include "lang/parser.h"

typedef enum {
    PRECEDENCE_OR = 1,
    PRECEDENCE_AND,
    PRECEDENCE_COMPARE,
    PRECEDENCE_ADD,
    PRECEDENCE_MUL,
    PRECEDENCE_POWER
} precedence;

static const struct {
    precedence level;
    ir_op op;
} infix[TOKEN_NE + 1] = {
    [TOKEN_OR] = {PRECEDENCE_OR, OP_OR},        [TOKEN_AND] = {PRECEDENCE_AND, OP_AND},
    [TOKEN_LT] = {PRECEDENCE_COMPARE, OP_LT},   [TOKEN_LE] = {PRECEDENCE_COMPARE, OP_LE},
    [TOKEN_GT] = {PRECEDENCE_COMPARE, OP_GT},   [TOKEN_GE] = {PRECEDENCE_COMPARE, OP_GE},
    [TOKEN_EQ] = {PRECEDENCE_COMPARE, OP_EQ},   [TOKEN_NE] = {PRECEDENCE_COMPARE, OP_NE},
    [TOKEN_PLUS] = {PRECEDENCE_ADD, OP_ADD},    [TOKEN_MINUS] = {PRECEDENCE_ADD, OP_SUB},
    [TOKEN_STAR] = {PRECEDENCE_MUL, OP_MUL},    [TOKEN_SLASH] = {PRECEDENCE_MUL, OP_DIV},
    [TOKEN_CARET] = {PRECEDENCE_POWER, OP_POW},
};

static bool is_keyword(token_kind kind)
{
    return kind >= TOKEN_CONST && kind <= TOKEN_NOT;
}

void parser_fail_expected(parser *p, const char *what)
{
    const token *t = p->cursor;
    const char *source = p->d->model->source;
    if (t->kind == TOKEN_BAD)
        longjmp(*p->recover, 1);
    bool ends = t->kind == TOKEN_END || t->kind == TOKEN_BREAK;
    if (p->open_bracket && (ends || t->kind == TOKEN_CLOSE_BRACE || t->kind == TOKEN_OPEN_BRACE ||
                            (t->span.line > t[-1].span.line && t[-1].kind < TOKEN_THEN)))
        parser_fail(p, p->open_bracket->span, "this `%c` is never closed",
                    source[p->open_bracket->span.offset]);
    if (ends)
        parser_fail(p, t->span, "expected %s before the end of the %s", what,
                    t->kind == TOKEN_END ? "model" : "statement");
    parser_fail(p, t->span, "expected %s, but found %s`%.*s`", what,
                is_keyword(t->kind) ? "the keyword " : "",
                (int)(t->span.length < LIMIT_NAME_BYTES ? t->span.length : LIMIT_NAME_BYTES),
                source + t->span.offset);
}

bool parser_accept(parser *p, token_kind kind)
{
    if (p->cursor->kind != kind)
        return false;
    p->cursor++;
    return true;
}

const token *parser_expect(parser *p, token_kind kind, const char *what)
{
    if (!parser_accept(p, kind))
        parser_fail_expected(p, what);
    return p->cursor - 1;
}

void parser_descend(parser *p)
{
    if (++p->depth > LIMIT_NESTING)
        diagnostics_add_fatal_error(p->d, p->cursor->span,
                                    "this is nested more deeply than the limit of %d levels",
                                    LIMIT_NESTING);
}

static void add_item(parser *p, ast_node *parent, ast_node *item)
{
    ARENA_PUSH(&p->d->scratch, parent->items, parent->count) = item;
    if (item->height >= parent->height)
        parent->height = item->height + 1;
    if (parent->height > LIMIT_EXPRESSION_DEPTH)
        diagnostics_add_fatal_error(
            p->d, p->cursor[-1].span,
            "this expression chains more than the limit of %d operations; use `sum`, or "
            "name parts of it with `let`",
            LIMIT_EXPRESSION_DEPTH);
}

ast_node *parser_make_node(parser *p, ast_kind kind, ir_span start, ast_node *a, ast_node *b,
                           ast_node *c)
{
    ast_node *n = ARENA_NEW(&p->d->scratch, ast_node, 1);
    n->kind = kind;
    n->span = span_join(start, p->cursor[-1].span);
    ast_node *items[] = {a, b, c};
    for (size_t i = 0; i < 3 && items[i]; i++)
        add_item(p, n, items[i]);
    return n;
}

static ast_node *make_operation(parser *p, ir_op op, ir_span start, ast_node *a, ast_node *b,
                                ast_node *c)
{
    ast_node *n = parser_make_node(p, AST_OP, start, a, b, c);
    n->op = op;
    return n;
}

/* item = [NAME "in"] expression [".." expression] */
static ast_node *parse_item(parser *p)
{
    const token *start = p->cursor;
    bool named = start->kind == TOKEN_NAME && start[1].kind == TOKEN_IN;
    p->cursor += named ? 2 : 0;
    ast_node *first = parse_expression(p);
    if (!named && p->cursor->kind != TOKEN_RANGE)
        return first;
    parser_expect(p, TOKEN_RANGE, "`..`, as in `k in 1..n`");
    ast_node *last = parse_expression(p);
    ast_node *range = parser_make_node(p, AST_RANGE, start->span, first, last, NULL);
    range->name = named ? start->name : NULL;
    return range;
}

ast_node *parse_loop_range(parser *p)
{
    if (p->cursor->kind != TOKEN_NAME || p->cursor[1].kind != TOKEN_IN)
        parser_fail_expected(p, "an index and its range, as in `for k in 1..n`");
    return parse_item(p);
}

/* loops = range {("for" | ",") range} */
static ast_node *parse_sum_loops(parser *p, ast_node *term)
{
    parser_descend(p);
    ast_node *range = parse_loop_range(p);
    if (parser_accept(p, TOKEN_FOR) || parser_accept(p, TOKEN_COMMA))
        term = parse_sum_loops(p, term);
    p->depth--;
    return parser_make_node(p, AST_SUM, term->span, range, term, NULL);
}

/* arguments = [argument {"," argument} [","]];  argument = [NAME "="] item ["for" loops] */
void parse_arguments(parser *p, ast_node *into)
{
    const token *outer = p->open_bracket;
    p->open_bracket = p->cursor++;
    bool is_parenthesis = p->open_bracket->kind == TOKEN_OPEN_PAREN;
    token_kind closing_kind = is_parenthesis ? TOKEN_CLOSE_PAREN : TOKEN_CLOSE_BRACKET;
    while (p->cursor->kind != closing_kind) {
        const token *label = NULL;
        if (is_parenthesis && p->cursor->kind == TOKEN_NAME && p->cursor[1].kind == TOKEN_ASSIGN) {
            label = p->cursor;
            p->cursor += 2;
        }
        ast_node *item = parse_item(p);
        if (is_parenthesis && parser_accept(p, TOKEN_FOR))
            item = parse_sum_loops(p, item);
        item->label = label;
        add_item(p, into, item);
        if (!parser_accept(p, TOKEN_COMMA))
            break;
    }
    parser_expect(p, closing_kind, is_parenthesis ? "`,` or `)`" : "`,` or `]`");
    into->span = span_join(into->span, p->cursor[-1].span);
    p->open_bracket = outer;
}

/* lvalue = NAME ["[" arguments "]"] */
ast_node *parse_lvalue(parser *p)
{
    const token *name = parser_expect(p, TOKEN_NAME, "a name");
    ast_node *n = parser_make_node(p, AST_NAME, name->span, NULL, NULL, NULL);
    n->name = name->name;
    if (p->cursor->kind != TOKEN_OPEN_BRACKET)
        return n;
    parse_arguments(p, n);
    if (n->count < 1 || n->count > 2)
        parser_fail(p, n->span, "an array has one or two indices");
    if (p->cursor->kind == TOKEN_OPEN_BRACKET)
        parser_fail(p, p->cursor->span, "two indices share one pair of brackets: `%s[i, j]`",
                    n->name->text);
    return n;
}

/* conditional = "if" expression "then" expression "else" expression */
static ast_node *parse_conditional(parser *p)
{
    ir_span start = p->cursor++->span;
    ast_node *condition = parse_expression(p);
    parser_expect(p, TOKEN_THEN, "`then`, as in `if A then B else C`");
    ast_node *if_true = parse_expression(p);
    parser_expect(p, TOKEN_ELSE, "`else`, as in `if A then B else C`");
    ast_node *if_false = parse_expression(p);
    return make_operation(p, OP_IF, start, condition, if_true, if_false);
}

static ast_node *parse_group(parser *p)
{
    const token *outer = p->open_bracket;
    p->open_bracket = p->cursor++;
    ast_node *inner = parse_expression(p);
    parser_expect(p, TOKEN_CLOSE_PAREN, "`)`");
    inner->span = span_join(p->open_bracket->span, p->cursor[-1].span);
    p->open_bracket = outer;
    return inner;
}

/* primary = NUMBER | DATE | STRING | lvalue | NAME "(" arguments ")" | "[" arguments "]"
 *         | "(" expression ")" | conditional */
ast_node *parse_primary(parser *p)
{
    const token *t = p->cursor;
    ast_kind kind;
    switch (t->kind) {
    case TOKEN_IF:
        return parse_conditional(p);
    case TOKEN_OPEN_PAREN:
        return parse_group(p);
    case TOKEN_NAME:
        if (t[1].kind != TOKEN_OPEN_PAREN)
            return parse_lvalue(p);
        kind = AST_CALL;
        break;
    case TOKEN_OPEN_BRACKET:
        kind = AST_LIST;
        break;
    case TOKEN_NUMBER:
        kind = AST_NUMBER;
        break;
    case TOKEN_DATE:
        kind = AST_DATE;
        break;
    case TOKEN_STRING:
        kind = AST_STRING;
        break;
    default:
        parser_fail_expected(p, "a value");
    }
    p->cursor += kind != AST_LIST;
    ast_node *n = parser_make_node(p, kind, t->span, NULL, NULL, NULL);
    n->name = t->name;
    n->number = t->number;
    if (kind == AST_CALL || kind == AST_LIST)
        parse_arguments(p, n);
    return n;
}

static ast_node *parse_binary(parser *p, precedence min_level);

/* operand = "not" comparison | ("-" | "+") power | primary */
static ast_node *parse_operand(parser *p)
{
    ir_span start = p->cursor->span;
    if (parser_accept(p, TOKEN_NOT))
        return make_operation(p, OP_NOT, start, parse_binary(p, PRECEDENCE_COMPARE), NULL, NULL);
    if (parser_accept(p, TOKEN_MINUS))
        return make_operation(p, OP_NEG, start, parse_binary(p, PRECEDENCE_POWER), NULL, NULL);
    if (parser_accept(p, TOKEN_PLUS))
        return parse_binary(p, PRECEDENCE_POWER);
    ast_node *n = parse_primary(p);
    const token *next = p->cursor;
    if (next->span.line == next[-1].span.line && n->kind == AST_NUMBER &&
        (next->kind == TOKEN_NAME || next->kind == TOKEN_OPEN_PAREN))
        parser_fail(p, next->span, "an operator is missing before this; a product needs `*`");
    return n;
}

/* binary = operand {OPERATOR binary}, with operators that bind at least as tightly as `min_level`
 */
static ast_node *parse_binary(parser *p, precedence min_level)
{
    parser_descend(p);
    ast_node *left = parse_operand(p);
    for (bool compared = false; infix[p->cursor->kind].level >= min_level;) {
        const token *operator_token = p->cursor++;
        precedence level = infix[operator_token->kind].level;
        if (compared && level == PRECEDENCE_COMPARE)
            parser_fail(p, operator_token->span,
                        "comparisons do not chain; write `a < b and b < c`");
        compared = level == PRECEDENCE_COMPARE;
        ast_node *right = parse_binary(p, level == PRECEDENCE_POWER ? level : level + 1);
        left = make_operation(p, infix[operator_token->kind].op, left->span, left, right, NULL);
    }
    p->depth--;
    return left;
}

ast_node *parse_expression(parser *p)
{
    return parse_binary(p, PRECEDENCE_OR);
}
