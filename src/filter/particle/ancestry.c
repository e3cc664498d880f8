/* Stores each row's particles with their parents, and prunes by mark and compact. */
#include "filter/particle/ancestry.h"

#include <stdlib.h>
#include <string.h>

static const struct ancestry_config {
    size_t min_pruned_size;
} CONFIG = {
    .min_pruned_size = 1 << 18, /* values; a smaller tree is cheaper to store than to prune */
};

static bool grow_array(void *array, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count + 1, size, &bytes))
        return false;
    void *larger = realloc(*(void **)array, bytes);
    if (larger)
        *(void **)array = larger;
    return larger;
}

bool ancestry_start(ancestry *a, size_t rows, size_t states)
{
    if (rows >= a->row_capacity && !grow_array(&a->row_offsets, rows, sizeof *a->row_offsets))
        return false;
    a->row_capacity = rows + 1;
    a->states = states;
    a->rows = a->retained_count = a->row_offsets[0] = 0;
    return true;
}

/* Leaves `new_index` at -1 for each entry with no descendant in the last row. */
static void mark_ancestors(ancestry *a)
{
    size_t last = a->row_offsets[a->rows - 1];
    for (size_t entry = 0; entry < a->row_offsets[a->rows]; entry++)
        a->new_index[entry] = entry < last ? -1 : 0;
    for (size_t row = a->rows - 1; row > 0; row--)
        for (size_t entry = a->row_offsets[row]; entry < a->row_offsets[row + 1]; entry++)
            if (a->new_index[entry] == 0)
                a->new_index[a->row_offsets[row - 1] + (size_t)a->parent[entry]] = 0;
}

static void prune_tree(ancestry *a)
{
    mark_ancestors(a);
    size_t retained_count = 0, old_parents = 0;
    for (size_t row = 0; row < a->rows; row++) {
        size_t old_first = a->row_offsets[row];
        a->row_offsets[row] = retained_count;
        for (size_t entry = old_first; entry < a->row_offsets[row + 1]; entry++) {
            if (a->new_index[entry] < 0)
                continue;
            a->new_index[entry] = (int32_t)(retained_count - a->row_offsets[row]);
            a->parent[retained_count] =
                row ? a->new_index[old_parents + (size_t)a->parent[entry]] : 0;
            memmove(a->values + retained_count * a->states, a->values + entry * a->states,
                    a->states * sizeof(double));
            retained_count++;
        }
        old_parents = old_first;
    }
    a->retained_count = a->row_offsets[a->rows] = retained_count;
}

static bool reserve_entries(ancestry *a, size_t count)
{
    size_t used = a->row_offsets[a->rows];
    if (used * (a->states + 1) > CONFIG.min_pruned_size && used > 2 * a->retained_count)
        prune_tree(a);
    size_t needed = a->row_offsets[a->rows] + count;
    if (needed <= a->capacity)
        return true;
    needed += needed / 2;
    if (!grow_array(&a->values, needed * a->states, sizeof(double)) ||
        !grow_array(&a->parent, needed, sizeof(int32_t)) ||
        !grow_array(&a->new_index, needed, sizeof(int32_t)))
        return false;
    a->capacity = needed;
    return true;
}

bool ancestry_add_row(ancestry *a, const double *state, size_t stride, size_t count,
                      const int32_t *parents)
{
    if (!reserve_entries(a, count))
        return false;
    size_t first = a->row_offsets[a->rows];
    for (size_t i = 0; i < count; i++) {
        a->parent[first + i] = parents ? parents[i] : (int32_t)i;
        for (size_t slot = 0; slot < a->states; slot++)
            a->values[(first + i) * a->states + slot] = state[slot * stride + i];
    }
    a->row_offsets[++a->rows] = first + count;
    return true;
}

void ancestry_trace(const ancestry *a, size_t particle, double *path)
{
    for (size_t row = a->rows; row-- > 0;) {
        size_t entry = a->row_offsets[row] + particle;
        memcpy(path + row * a->states, a->values + entry * a->states, a->states * sizeof(double));
        particle = (size_t)a->parent[entry];
    }
}

void ancestry_free(ancestry *a)
{
    free(a->row_offsets);
    free(a->values);
    free(a->parent);
    free(a->new_index);
}
