/* A recursive-descent parser of declarations and statements. Each function follows its grammar
 * rule. A syntax error longjmps to the enclosing statement list, which skips the statement. */
#include <assert.h>
#include <string.h>

#include "lang/parser.h"
#include "lang/suggestion.h"

typedef void statement_parser(parser *p, statement_list *into);

/* Contextual keywords: reserved only at the start of a top-level line. */
static const char *const headings[SYNTAX_KIND_COUNT] = {
    [SYNTAX_COUNTER] = "counter",     [SYNTAX_COVARIATE] = "covariate",
    [SYNTAX_TIME] = "time",           [SYNTAX_START] = "start",
    [SYNTAX_INITIAL] = "initial",     [SYNTAX_STEP] = "step",
    [SYNTAX_REACTIONS] = "reactions", [SYNTAX_OBSERVE] = "observe",
    [SYNTAX_SIMULATE] = "simulate",
};

static statement_list parse_block(parser *p);

static syntax_kind get_heading_kind(const token *t)
{
    for (syntax_kind kind = SYNTAX_COUNTER; t->kind == TOKEN_NAME && kind < SYNTAX_KIND_COUNT;
         kind++)
        if (!strcmp(t->name->text, headings[kind]))
            return kind;
    return SYNTAX_KIND_COUNT;
}

static bool opens_block(const token *t)
{
    syntax_kind kind = get_heading_kind(t);
    return kind >= SYNTAX_INITIAL && kind < SYNTAX_KIND_COUNT &&
           (t[1].kind == TOKEN_OPEN_BRACE || t[1].kind == TOKEN_OPEN_PAREN);
}

static bool ends_statement(const token *t)
{
    return t->kind == TOKEN_BREAK || t->kind == TOKEN_END || t->kind == TOKEN_CLOSE_BRACE;
}

static void add_statement(parser *p, statement_list *into, statement s)
{
    if (!s.span.length)
        s.span = span_join(s.span, p->cursor[-1].span);
    ARENA_PUSH(&p->d->scratch, into->items, into->count) = s;
}

/* Its span grows to the last token read when it is added. */
static statement begin_statement(const parser *p, syntax_kind kind)
{
    return (statement){.kind = kind, .span = {p->cursor->span.line, p->cursor->span.offset, 0}};
}

/* distribution = NAME "(" arguments ")" ["in" "(" expression "," expression ")"] */
static void parse_distribution(parser *p, statement *s)
{
    s->draws = true;
    s->value = parse_expression(p);
    if (!parser_accept(p, TOKEN_IN))
        return;
    if (p->cursor->kind != TOKEN_OPEN_PAREN)
        parser_fail_expected(p, "the bounds in round brackets, as in `in (0, inf)`");
    ast_node *bounds = parser_make_node(p, AST_LIST, p->cursor->span, NULL, NULL, NULL);
    parse_arguments(p, bounds);
    if (bounds->count != 2 || bounds->items[0]->label || bounds->items[1]->label)
        parser_fail(p, bounds->span, "give a lower and an upper bound, as in `in (0, inf)`");
    s->lower = bounds->items[0];
    s->upper = bounds->items[1];
}

/* definition = lvalue ("~" distribution | ("=" | "+=" | "-=") expression) */
static void parse_definition(parser *p, statement *s)
{
    s->target = parse_lvalue(p);
    const token *operator_token = p->cursor;
    bool updates =
        operator_token->kind == TOKEN_PLUS_ASSIGN || operator_token->kind == TOKEN_MINUS_ASSIGN;
    if (parser_accept(p, TOKEN_TILDE)) {
        parse_distribution(p, s);
        return;
    }
    if (operator_token->kind == TOKEN_LT && operator_token[1].kind == TOKEN_MINUS) {
        diagnostics_add_error(
            p->d, span_join(operator_token->span, operator_token[1].span),
            "`<-` is not part of the language: write `=` for a value, or `~` for a draw");
        p->cursor++;
    } else if (operator_token->kind == TOKEN_OPEN_PAREN && s->kind == SYNTAX_SET) {
        parser_fail(
            p, s->target->span,
            "a statement cannot start with a call; set a name, as in `x = ...` or `x ~ ...`");
    } else if (operator_token->kind != TOKEN_ASSIGN && !(updates && s->kind == SYNTAX_SET)) {
        parser_fail_expected(p, s->kind == SYNTAX_PARAM ? "`~` and a prior" : "`=` or `~`");
    }
    p->cursor++;
    s->value = parse_expression(p);
    if (p->cursor->kind == TOKEN_IN)
        parser_fail(p, operator_token->span, "write `~`, not `=`, before a distribution");
    if (!updates)
        return;
    ast_node *old = ARENA_NEW(&p->d->scratch, ast_node, 1);
    *old = (ast_node){.kind = AST_TARGET, .span = s->target->span};
    s->value = parser_make_node(p, AST_OP, old->span, old, s->value, NULL);
    s->value->op = operator_token->kind == TOKEN_PLUS_ASSIGN ? OP_ADD : OP_SUB;
}

/* side = [term {"+" term}];  term = [primary ["*"]] lvalue */
static void parse_side(parser *p, statement *s, bool consumed)
{
    if (p->cursor->kind == TOKEN_ARROW || p->cursor->kind == TOKEN_AT)
        return;
    do {
        reaction_term term = {.state = parse_primary(p), .consumed = consumed};
        if (parser_accept(p, TOKEN_STAR) || p->cursor->kind == TOKEN_NAME) {
            term.count = term.state;
            term.state = parse_lvalue(p);
        }
        if (term.state->kind != AST_NAME)
            parser_fail(p, term.state->span,
                        "expected a state; for nothing, leave this side of the arrow empty");
        ARENA_PUSH(&p->d->scratch, s->terms, s->term_count) = term;
    } while (parser_accept(p, TOKEN_PLUS));
}

/* reaction = side "->" side "at" expression */
static void parse_reaction(parser *p, statement *s)
{
    parse_side(p, s, true);
    const token *arrow = parser_expect(p, TOKEN_ARROW, "`+` or `->`");
    parse_side(p, s, false);
    parser_expect(p, TOKEN_AT, "`at` and the reaction's rate");
    s->value = parse_expression(p);
    if (!s->term_count)
        parser_fail(p, arrow->span, "this reaction has no state on either side");
}

static bool has_arrow_ahead(const token *t)
{
    for (; !ends_statement(t) && (t->kind < TOKEN_TILDE || t->kind > TOKEN_MINUS_ASSIGN); t++)
        if (t->kind == TOKEN_ARROW)
            return true;
    return false;
}

/* if = "if" expression block ["else" (if | block)] */
static void parse_if(parser *p, statement_list *into)
{
    statement s = begin_statement(p, SYNTAX_IF);
    p->cursor++;
    s.value = parse_expression(p);
    s.span = span_join(s.span, p->cursor[-1].span);
    if (p->cursor->kind == TOKEN_ASSIGN)
        parser_fail(p, p->cursor->span, "write `==` to compare");
    s.body = parse_block(p);
    if (parser_accept(p, TOKEN_ELSE)) {
        parser_descend(p);
        if (p->cursor->kind == TOKEN_IF)
            parse_if(p, &s.else_body);
        else
            s.else_body = parse_block(p);
        p->depth--;
    }
    add_statement(p, into, s);
}

/* for = "for" NAME "in" expression ".." expression block */
static void parse_for(parser *p, statement_list *into)
{
    statement s = begin_statement(p, SYNTAX_FOR);
    p->cursor++;
    s.value = parse_loop_range(p);
    s.span = span_join(s.span, p->cursor[-1].span);
    s.body = parse_block(p);
    add_statement(p, into, s);
}

static void check_no_leading_operator(parser *p)
{
    token_kind kind = p->cursor->kind;
    if (kind >= TOKEN_PLUS || kind == TOKEN_AND || kind == TOKEN_OR || kind == TOKEN_IN)
        parser_fail(p, p->cursor->span,
                    "a line cannot start with this; to continue the statement above, end that "
                    "line with it");
}

/* statement = if | for | reaction | ["let" | "logdensity"] definition */
static void parse_statement(parser *p, statement_list *into)
{
    statement s = begin_statement(p, SYNTAX_SET);
    const token *first = p->cursor;
    check_no_leading_operator(p);
    if (first->kind == TOKEN_IF || first->kind == TOKEN_FOR) {
        (first->kind == TOKEN_IF ? parse_if : parse_for)(p, into);
        return;
    }
    if (first->kind == TOKEN_CONST || first->kind == TOKEN_PARAM ||
        (get_heading_kind(first) <= SYNTAX_COVARIATE && first[1].kind == TOKEN_NAME))
        parser_fail(p, first->span, "this declaration belongs at the top level, outside any block");
    if (parser_accept(p, TOKEN_LET))
        s.kind = SYNTAX_LET;
    else if (parser_accept(p, TOKEN_LOGDENSITY))
        s.kind = SYNTAX_LOGDENSITY;
    else if (has_arrow_ahead(first))
        s.kind = SYNTAX_REACTION;
    (s.kind == SYNTAX_REACTION ? parse_reaction : parse_definition)(p, &s);
    if (s.kind == SYNTAX_SET)
        s.target->name->reassigned = true;
    add_statement(p, into, s);
}

static ast_node *parse_options(parser *p)
{
    if (p->cursor->kind != TOKEN_OPEN_PAREN)
        return NULL;
    ast_node *options = parser_make_node(p, AST_LIST, p->cursor->span, NULL, NULL, NULL);
    parse_arguments(p, options);
    return options;
}

/* names = lvalue [options] {"," lvalue [options]}. Options apply to every name since the previous
 * options. */
static void parse_names(parser *p, syntax_kind kind, statement_list *into)
{
    size_t first_without_options = into->count;
    do {
        statement s = begin_statement(p, kind);
        s.target = parse_lvalue(p);
        add_statement(p, into, s);
        for (ast_node *options = parse_options(p); options && first_without_options < into->count;
             first_without_options++)
            into->items[first_without_options].options = options;
    } while (parser_accept(p, TOKEN_COMMA));
}

static _Noreturn void report_invalid_declaration(parser *p)
{
    const token *t = p->cursor;
    if (t->kind != TOKEN_NAME)
        parser_fail_expected(p, "a declaration or a block");
    const char *name = t->name->text;
    if (t[1].kind == TOKEN_TILDE)
        parser_fail(p, t->span, "an unknown is declared as `param %s ~ ...`", name);
    if (t[1].kind == TOKEN_ASSIGN || t[1].kind == TOKEN_LT)
        parser_fail(p, t->span,
                    "outside a block, write `const %s = ...` for a fixed number, or `let %s = ...` "
                    "for one derived from parameters",
                    name, name);
    name_suggestion suggestion = {.unknown_name = name};
    for (syntax_kind kind = SYNTAX_COUNTER; kind < SYNTAX_KIND_COUNT; kind++)
        suggestion_add_candidate(&suggestion, headings[kind]);
    suggestion_add_candidate(&suggestion, "const");
    suggestion_add_candidate(&suggestion, "param");
    if (!strncmp(name, "param", strlen("param")))
        suggestion.best = "param";
    parser_fail(p, t->span, "`%s` is not a declaration or a block%s", name,
                suggestion.best ? suggestion_format_hint(p->d, &suggestion)
                                : "; expected const, param, let, counter, covariate, time, start, "
                                  "initial, step, reactions, observe or simulate");
}

/* declaration = ("const" | "param" | "let") definition | ("logdensity" | "start") expression
 *             | ("counter" | "covariate") names | "time" NAME "since" DATE
 *             | HEADING [options] block */
static void parse_declaration(parser *p, statement_list *into)
{
    const token *first = p->cursor;
    statement s = begin_statement(p, get_heading_kind(first));
    check_no_leading_operator(p);
    if (first->kind >= TOKEN_CONST && first->kind <= TOKEN_LOGDENSITY) {
        static const syntax_kind kinds[] = {SYNTAX_CONST, SYNTAX_PARAM, SYNTAX_LET,
                                            SYNTAX_LOGDENSITY};
        s.kind = kinds[first->kind - TOKEN_CONST];
    } else if (s.kind == SYNTAX_KIND_COUNT) {
        report_invalid_declaration(p);
    }
    p->cursor++;
    switch (s.kind) {
    case SYNTAX_CONST:
    case SYNTAX_PARAM:
    case SYNTAX_LET:
        parse_definition(p, &s);
        break;
    case SYNTAX_LOGDENSITY:
    case SYNTAX_START:
        s.value = parse_expression(p);
        break;
    case SYNTAX_COUNTER:
    case SYNTAX_COVARIATE:
        parse_names(p, s.kind, into);
        return;
    case SYNTAX_TIME:
        if (p->cursor->kind == TOKEN_NAME)
            s.target = parse_lvalue(p);
        if (!s.target || p->cursor->kind != TOKEN_NAME ||
            strcmp(p->cursor->name->text, "since") != 0 || (++p->cursor)->kind != TOKEN_DATE)
            parser_fail_expected(p, "the form `time days since 2020-01-31`");
        s.value = parse_primary(p);
        break;
    case SYNTAX_INITIAL:
    case SYNTAX_STEP:
    case SYNTAX_REACTIONS:
    case SYNTAX_OBSERVE:
    case SYNTAX_SIMULATE:
        s.span = first->span;
        s.options = parse_options(p);
        s.body = parse_block(p);
        break;
    case SYNTAX_SET:
    case SYNTAX_REACTION:
    case SYNTAX_IF:
    case SYNTAX_FOR:
    case SYNTAX_KIND_COUNT:
        assert(false); /* not a kind of declaration */
    }
    add_statement(p, into, s);
}

/* Error recovery: skips to the next statement, past any block that this one opens. */
static void skip_statement(parser *p, const token *start)
{
    if (p->cursor == start)
        p->cursor++;
    /* After an unclosed bracket or a trailing operator, the cursor is already on the next line. */
    bool is_on_new_line =
        p->cursor->span.line > p->cursor[-1].span.line &&
        (p->open_bracket || (p->cursor->kind >= TOKEN_CONST && p->cursor->kind <= TOKEN_FOR));
    for (size_t brace_depth = 0; !is_on_new_line && p->cursor->kind != TOKEN_END; p->cursor++) {
        if (!brace_depth && ends_statement(p->cursor))
            break;
        brace_depth += p->cursor->kind == TOKEN_OPEN_BRACE;
        brace_depth -= p->cursor->kind == TOKEN_CLOSE_BRACE;
    }
    for (const token *t = start; t < p->cursor; t++)
        if (t->name)
            t->name->in_invalid_statement = true;
}

static bool try_parse(parser *p, statement_parser *parse, statement_list *into)
{
    if (setjmp(*p->recover))
        return false;
    parse(p, into);
    if (!ends_statement(p->cursor) && p->cursor[-1].kind != TOKEN_CLOSE_BRACE) {
        into->count--; /* it may be truncated, so it is not lowered */
        parser_fail_expected(p, "an operator or the end of the statement");
    }
    return true;
}

static void parse_or_skip(parser *p, statement_parser *parse, statement_list *into)
{
    const parser before = *p;
    jmp_buf recover;
    p->recover = &recover;
    if (!try_parse(p, parse, into)) {
        skip_statement(p, before.cursor);
        p->skipped_count++;
        into->has_syntax_error = true;
    }
    p->recover = before.recover;
    p->depth = before.depth;
    p->open_bracket = NULL;
}

/* block = "{" {statement} "}" */
static statement_list parse_block(parser *p)
{
    if (p->cursor->kind == TOKEN_BREAK && p->cursor[1].kind == TOKEN_OPEN_BRACE)
        p->cursor++;
    const token *brace = parser_expect(p, TOKEN_OPEN_BRACE, "`{`");
    statement_list list = {0};
    size_t skipped_count = p->skipped_count;
    parser_descend(p);
    while (!parser_accept(p, TOKEN_CLOSE_BRACE)) {
        if (p->cursor->kind == TOKEN_END || opens_block(p->cursor)) {
            diagnostics_add_error(p->d, brace->span, "this `{` is never closed");
            p->cursor -= p->cursor[-1].kind == TOKEN_BREAK;
            break;
        }
        if (!parser_accept(p, TOKEN_BREAK))
            parse_or_skip(p, parse_statement, &list);
    }
    p->depth--;
    list.has_syntax_error = p->skipped_count > skipped_count;
    return list;
}

statement_list parse_model(diagnostics *d, const token *tokens)
{
    parser p = {.d = d, .cursor = tokens};
    statement_list list = {0};
    while (p.cursor->kind != TOKEN_END) {
        if (parser_accept(&p, TOKEN_CLOSE_BRACE))
            diagnostics_add_error(d, p.cursor[-1].span, "this `}` closes nothing");
        else if (!parser_accept(&p, TOKEN_BREAK))
            parse_or_skip(&p, parse_declaration, &list);
    }
    return list;
}
