/* Lowers `const C = read("file.csv")`. */
#include "data/matrix.h"
#include "lang/lower.h"

static bool load_matrix(lowering *l, const ast_node *file, matrix *table)
{
    const lang_input *input = l->input;
    skua_error err = {.message = "no file can be read here"};
    text bytes = {0};
    bool loaded =
        input->read_file && input->read_file(input->context, file->name->text, &bytes, &err);
    data_source source = {file->name->text, bytes.chars ? bytes.chars : "", bytes.length};
    /* matrix_parse owns heap memory, which a longjmp out of it would leak. */
    arena *memory = &l->model->memory;
    memory->on_failure = NULL;
    loaded = loaded && matrix_parse(&source, memory, table, &err);
    memory->on_failure = &l->d->stop;
    text_free(&bytes);
    if (!loaded && err.code == SKUA_ERR_MEMORY)
        longjmp(l->d->stop, STOP_OUT_OF_MEMORY);
    if (!loaded)
        diagnostics_add_error(l->d, file->span, "%s", err.message);
    return loaded;
}

/* Only a declared size can say whether numbers in the first row or column are labels. */
static bool check_no_numeric_labels(lowering *l, const symbol *s, const matrix *m)
{
    if (l->input->skip_guards || !(m->has_ambiguous_header || m->has_ambiguous_labels))
        return true;
    const statement *declaration = s->declaration;
    const char *name = declaration->target->name->text;
    diagnostics_add_error(
        l->d, declaration->value->span,
        "the numbers in the first %s of %s may be labels. Declare the size: `%s[1..%zu, "
        "1..%zu]` if they are labels, or `%s[1..%zu, 1..%zu]` if they are values",
        !m->has_ambiguous_labels  ? "row"
        : m->has_ambiguous_header ? "row and column"
                                  : "column",
        declaration->value->items[0]->name->text, name, m->rows - m->has_ambiguous_header,
        m->columns - m->has_ambiguous_labels, name, m->rows, m->columns);
    return false;
}

static bool match_declared_size(matrix *m, const ir_var *var)
{
    return matrix_drop_labels(m, var->extent[0], var->extent[1]) ||
           (var->rank == 1 && matrix_drop_labels(m, 1, var->extent[0]));
}

/* One row or one column is a list, unless the declaration gives two ranges. */
double *lower_read(lowering *l, symbol *s)
{
    const ast_node *target = s->declaration->target, *call = s->declaration->value;
    if (call->count != 1 || call->items[0]->kind != AST_STRING) {
        diagnostics_add_error(l->d, call->span,
                              "`read` takes the name of a file, as in `read(\"file.csv\")`");
        return NULL;
    }
    matrix table;
    if (!load_matrix(l, call->items[0], &table) ||
        (!target->count && !check_no_numeric_labels(l, s, &table)))
        return NULL;
    bool list = target->count < 2 && (table.rows == 1 || table.columns == 1);
    size_t outer = l->scope_count;
    bool shaped = target->count ? lower_shape(l, target, s, &(slice){0})
                                : symbol_add_var(l, s, list ? 1 : 2) != NULL;
    scope_leave(l, outer);
    if (!shaped)
        return NULL;
    if (target->count && !match_declared_size(&table, s->var)) {
        diagnostics_add_error(l->d, target->span,
                              "this does not match the file, which has %zu by %zu numbers",
                              table.rows, table.columns);
        return NULL;
    }
    if (!target->count)
        symbol_set_extents(l, s, list ? table.rows * table.columns : table.rows,
                           list ? 1 : table.columns);
    return table.values;
}
