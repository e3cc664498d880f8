/* A table-driven lexer. Newlines end statements except inside brackets or after an operator. */
#include "lang/lex.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>
#include <xxhash.h>

#include "lang/bounds.h"

enum { BUCKET_COUNT = 4096 };

typedef struct {
    diagnostics *d;
    const char *source, *cursor, *end;
    uint32_t line;
    size_t bracket_depth; /* of parentheses and square brackets */
    token *tokens;
    size_t count;
    interned_name **names;
} lexer;

typedef struct {
    const char *lexeme;
    token_kind kind;
    const char *advice; /* set for other languages' operators and for typographic characters */
} token_pattern;

static const token_pattern keywords[] = {
    {"const", TOKEN_CONST, NULL}, {"param", TOKEN_PARAM, NULL},
    {"let", TOKEN_LET, NULL},     {"logdensity", TOKEN_LOGDENSITY, NULL},
    {"if", TOKEN_IF, NULL},       {"for", TOKEN_FOR, NULL},
    {"then", TOKEN_THEN, NULL},   {"else", TOKEN_ELSE, NULL},
    {"in", TOKEN_IN, NULL},       {"at", TOKEN_AT, NULL},
    {"and", TOKEN_AND, NULL},     {"or", TOKEN_OR, NULL},
    {"not", TOKEN_NOT, NULL},
};

/* The first match wins, so a lexeme precedes its prefixes. */
static const token_pattern symbols[] = {
    {"{", TOKEN_OPEN_BRACE, NULL},
    {"}", TOKEN_CLOSE_BRACE, NULL},
    {"(", TOKEN_OPEN_PAREN, NULL},
    {")", TOKEN_CLOSE_PAREN, NULL},
    {"[", TOKEN_OPEN_BRACKET, NULL},
    {"]", TOKEN_CLOSE_BRACKET, NULL},
    {";", TOKEN_BREAK, NULL},
    {",", TOKEN_COMMA, NULL},
    {"..", TOKEN_RANGE, NULL},
    {"->", TOKEN_ARROW, NULL},
    {"~", TOKEN_TILDE, NULL},
    {"+=", TOKEN_PLUS_ASSIGN, NULL},
    {"-=", TOKEN_MINUS_ASSIGN, NULL},
    {"<=", TOKEN_LE, NULL},
    {">=", TOKEN_GE, NULL},
    {"==", TOKEN_EQ, NULL},
    {"!=", TOKEN_NE, NULL},
    {"**", TOKEN_CARET, "write `^` for a power"},
    {"*=", TOKEN_ASSIGN, "write the product out, as in `x = x * 2`"},
    {"/=", TOKEN_ASSIGN, "write the quotient out, as in `x = x / 2`"},
    {"//", TOKEN_BAD, "a comment starts with `#`"},
    {"/*", TOKEN_BAD, "a comment starts with `#`"},
    {"=", TOKEN_ASSIGN, NULL},
    {"+", TOKEN_PLUS, NULL},
    {"-", TOKEN_MINUS, NULL},
    {"*", TOKEN_STAR, NULL},
    {"/", TOKEN_SLASH, NULL},
    {"^", TOKEN_CARET, NULL},
    {"<", TOKEN_LT, NULL},
    {">", TOKEN_GT, NULL},
    {"&&", TOKEN_AND, "write `and`"},
    {"&", TOKEN_AND, "write `and`"},
    {"||", TOKEN_OR, "write `or`"},
    {"|", TOKEN_OR, "write `or`"},
    {"!", TOKEN_NOT, "write `not`"},
    {":=", TOKEN_ASSIGN, "write `=`"},
    {":", TOKEN_RANGE, "a range is written `1..n`"},
    {"%*%", TOKEN_STAR, "write a matrix product as `sum(C[i, j] * x[j] for j in 1..n)`"},
    {"%%", TOKEN_STAR, "write `mod(x, y)`"},
    {"%", TOKEN_STAR, "write `mod(x, y)` for a remainder"},
    {"?", TOKEN_BAD, "write `if A then B else C`"},
    {"@", TOKEN_AT, "write `at` before a reaction's rate"},
    {"'", TOKEN_BAD, "a file's name takes double quotes, and a column's name backticks"},
    {".", TOKEN_BAD, "a name may hold `_`; put a column's name in backticks, as in `new.cases`"},
    {"\u2212", TOKEN_MINUS, "write `-`"},
    {"\u2013", TOKEN_MINUS, "write `-`"},
    {"\u00D7", TOKEN_STAR, "write `*`"},
    {"\u00B7", TOKEN_STAR, "write `*`"},
    {"\u2192", TOKEN_ARROW, "write `->`"},
    {"\u223C", TOKEN_TILDE, "write `~`"},
    {"\u2264", TOKEN_LE, "write `<=`"},
    {"\u2265", TOKEN_GE, "write `>=`"},
    {"\u2260", TOKEN_NE, "write `!=`"},
    {"\u201C", TOKEN_BAD, "write a straight quote, `\"`"},
    {"\u201D", TOKEN_BAD, "write a straight quote, `\"`"},
};

/* Accents and subscripts count too. */
static bool is_letter(uint32_t code)
{
    utf8proc_category_t kind = utf8proc_category((utf8proc_int32_t)code);
    return code == '_' || (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_MC) ||
           kind == UTF8PROC_CATEGORY_NO;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static ir_span make_span(const lexer *x, const char *start)
{
    return (ir_span){x->line, (uint32_t)(start - x->source), (uint32_t)(x->cursor - start)};
}

static token *emit_token(lexer *x, token_kind kind, const char *start)
{
    /* These three cannot begin a statement, so they continue the previous line. */
    bool continues = kind == TOKEN_ELSE || kind == TOKEN_THEN || kind == TOKEN_AT;
    if (continues && x->count && x->tokens[x->count - 1].kind == TOKEN_BREAK)
        x->count--;
    if (kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET)
        x->bracket_depth++;
    else if ((kind == TOKEN_CLOSE_PAREN || kind == TOKEN_CLOSE_BRACKET) && x->bracket_depth)
        x->bracket_depth--;
    else if (kind == TOKEN_OPEN_BRACE || kind == TOKEN_CLOSE_BRACE ||
             (kind >= TOKEN_CONST && kind <= TOKEN_LOGDENSITY))
        x->bracket_depth = 0; /* an unclosed bracket must not join all remaining lines */
    ARENA_PUSH(&x->d->scratch, x->tokens, x->count) =
        (token){.kind = kind, .span = make_span(x, start)};
    return &x->tokens[x->count - 1];
}

static void emit_named_token(lexer *x, token_kind kind, const char *start, size_t quotes)
{
    const char *chars = start + quotes;
    size_t length = (size_t)(x->cursor - chars) - quotes;
    if (length > LIMIT_NAME_BYTES)
        diagnostics_add_fatal_error(x->d, make_span(x, start),
                                    "this name is longer than the limit of %d bytes",
                                    LIMIT_NAME_BYTES);
    interned_name **link = &x->names[XXH3_64bits(chars, length) % BUCKET_COUNT];
    while (*link && (strncmp((*link)->text, chars, length) != 0 || (*link)->text[length]))
        link = &(*link)->next;
    if (!*link) {
        *link = ARENA_NEW(&x->d->scratch, interned_name, 1);
        (*link)->text = arena_printf(&x->d->model->memory, "%.*s", (int)length, chars);
    }
    emit_token(x, kind, start)->name = *link;
}

static void lex_word(lexer *x)
{
    const char *start = x->cursor;
    uint32_t code;
    for (size_t n;
         (n = utf8_decode(x->cursor, &code)) && (is_letter(code) || is_digit(*x->cursor));)
        x->cursor += n;
    size_t length = (size_t)(x->cursor - start);
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) {
        if (strlen(keywords[i].lexeme) == length && !memcmp(keywords[i].lexeme, start, length)) {
            emit_token(x, keywords[i].kind, start);
            return;
        }
    }
    emit_named_token(x, TOKEN_NAME, start, 0);
}

static void lex_quoted(lexer *x)
{
    const char *start = x->cursor++;
    uint32_t code;
    for (size_t n; (n = utf8_decode(x->cursor, &code)) && code >= ' ' && *x->cursor != *start;)
        x->cursor += n;
    bool closed = *x->cursor == *start;
    x->cursor += closed;
    if (closed && x->cursor - start > 2) {
        emit_named_token(x, *start == '`' ? TOKEN_NAME : TOKEN_STRING, start, 1);
        return;
    }
    diagnostics_add_error(x->d, emit_token(x, TOKEN_BAD, start)->span, "%s",
                          closed ? "there is nothing between these quotes"
                                 : "this quote is never closed");
}

static size_t skip_digits(lexer *x)
{
    const char *start = x->cursor;
    while (is_digit(*x->cursor))
        x->cursor++;
    return (size_t)(x->cursor - start);
}

/* Read as a subtraction, 2020-03-23 would be the time 1994. */
static bool lex_date(lexer *x)
{
    const char *start = x->cursor;
    double packed = 0;
    for (int part = 0; part < 3; part++) {
        const char *digits = x->cursor;
        size_t count = skip_digits(x);
        bool fits = part ? count == 1 || count == 2 : count == 4;
        if (!fits || (part < 2 && *x->cursor++ != '-')) {
            x->cursor = start;
            return false;
        }
        packed = 100 * packed + (double)strtol(digits, NULL, 10);
    }
    emit_token(x, TOKEN_DATE, start)->number = packed;
    return true;
}

static void lex_number(lexer *x)
{
    const char *start = x->cursor;
    skip_digits(x);
    if (x->cursor[0] == '.' && x->cursor[1] != '.') {
        x->cursor++;
        skip_digits(x);
    }
    if (*x->cursor == 'e' || *x->cursor == 'E') {
        const char *digits = x->cursor + 1 + (x->cursor[1] == '+' || x->cursor[1] == '-');
        if (is_digit(*digits)) {
            x->cursor = digits;
            skip_digits(x);
        }
    }
    token *t = emit_token(x, TOKEN_NUMBER, start);
    t->number = strtod(arena_printf(&x->d->scratch, "%.*s", (int)t->span.length, start), NULL);
    if (isinf(t->number))
        diagnostics_add_error(x->d, t->span, "this number is too large; write `inf` for infinity");
}

static void skip_line(lexer *x)
{
    x->cursor += strcspn(x->cursor, "\r\n");
}

static void lex_symbol(lexer *x)
{
    const char *start = x->cursor;
    for (const token_pattern *s = symbols; s < symbols + sizeof symbols / sizeof *symbols; s++) {
        if (*start != *s->lexeme || strncmp(start, s->lexeme, strlen(s->lexeme)) != 0)
            continue;
        x->cursor += strlen(s->lexeme);
        if (s->advice)
            diagnostics_add_error(x->d, make_span(x, start), "`%s` is not part of the language: %s",
                                  s->lexeme, s->advice);
        if (s->kind == TOKEN_BAD && *start == '/')
            skip_line(x);
        else
            emit_token(x, s->kind, start);
        return;
    }
    uint32_t code;
    size_t length = utf8_decode(start, &code);
    x->cursor += length ? length : 1;
    ir_span span = emit_token(x, TOKEN_BAD, start)->span;
    if (!length)
        diagnostics_add_fatal_error(x->d, span, "this is not UTF-8 text; save the model as UTF-8");
    diagnostics_add_error(x->d, span, "this character (U+%04X) is not part of the language", code);
}

static void lex_line_end(lexer *x)
{
    token_kind last = x->count ? x->tokens[x->count - 1].kind : TOKEN_BREAK;
    if (!x->bracket_depth && last != TOKEN_BREAK && last < TOKEN_THEN)
        emit_token(x, TOKEN_BREAK, x->cursor);
    x->cursor += x->cursor[0] == '\r' && x->cursor[1] == '\n' ? 2 : 1;
    x->line++;
}

const token *lex(diagnostics *d, size_t length)
{
    const char *source = d->model->source;
    lexer x = {.d = d, .source = source, .cursor = source, .end = source + length, .line = 1};
    x.names = ARENA_NEW(&d->scratch, interned_name *, BUCKET_COUNT);
    if (memchr(source, 0, length))
        diagnostics_add_fatal_error(d, (ir_span){0},
                                    "this is not UTF-8 text; save the model as plain UTF-8");
    while (x.cursor < x.end) {
        uint32_t code;
        size_t width = utf8_decode(x.cursor, &code);
        if (code == '\t' || utf8proc_category((utf8proc_int32_t)code) == UTF8PROC_CATEGORY_ZS)
            x.cursor += width;
        else if (code == '\n' || code == '\r')
            lex_line_end(&x);
        else if (code == '#')
            skip_line(&x);
        else if (code == '`' || code == '"')
            lex_quoted(&x);
        else if (width && is_letter(code))
            lex_word(&x);
        else if (!is_digit(x.cursor[code == '.']))
            lex_symbol(&x);
        else if (!lex_date(&x))
            lex_number(&x);
    }
    ir_span last = x.count ? x.tokens[x.count - 1].span : (ir_span){.line = 1};
    emit_token(&x, TOKEN_END, x.cursor)->span = (ir_span){last.line, last.offset + last.length, 0};
    return x.tokens;
}
