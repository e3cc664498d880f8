/* Ranks candidate names by edit distance. */
#include "lang/suggestion.h"

#include <string.h>
#include <strings.h>

enum { MAX_COMPARED_LENGTH = 40 };

static size_t get_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The optimal string alignment distance: a transposition is one edit. */
static size_t compute_edit_distance(const char *a, size_t rows, const char *b, size_t columns)
{
    size_t cost[MAX_COMPARED_LENGTH + 1][MAX_COMPARED_LENGTH + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = get_min(get_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = get_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_add_candidate(name_suggestion *n, const char *candidate)
{
    size_t name_length = strlen(n->unknown_name), candidate_length = strlen(candidate);
    if (name_length > MAX_COMPARED_LENGTH || candidate_length > MAX_COMPARED_LENGTH)
        return;
    size_t distance =
        strcasecmp(n->unknown_name, candidate)
            ? compute_edit_distance(n->unknown_name, name_length, candidate, candidate_length)
            : 0;
    size_t max_length = name_length > candidate_length ? name_length : candidate_length;
    if (distance <= (max_length + 1) / 3 && (!n->best || distance < n->distance)) {
        n->best = candidate;
        n->distance = distance;
    }
}

const char *suggestion_format_hint(diagnostics *d, const name_suggestion *n)
{
    return n->best ? arena_printf(&d->scratch, "; did you mean `%s`?", n->best) : "";
}
