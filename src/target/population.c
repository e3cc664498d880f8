#include "target/population.h"

size_t population_get_stride(const prior *p)
{
    return sizeof(evaluated_point) + (prior_dimension(p) + prior_value_count(p)) * sizeof(double);
}

population population_new(const prior *p, size_t capacity, arena *memory)
{
    size_t stride = population_get_stride(p);
    return (population){.prior = p,
                        .bytes = arena_alloc(memory, capacity, stride),
                        .stride = stride,
                        .dimension = prior_dimension(p),
                        .capacity = capacity};
}

void population_append(population *to, const population *from, size_t from_index)
{
    if (to->count < to->capacity)
        copy_member(to, to->count++, from, from_index);
}

void population_copy(population *to, const population *from)
{
    to->count = 0;
    for (size_t i = 0; i < from->count; i++)
        population_append(to, from, i);
}

void population_evaluate_prior(const population *p, size_t index)
{
    evaluated_point *member = get_member(p, index);
    member->prior = prior_at_point(p->prior, member->coordinates, get_member_values(p, index));
}

size_t population_find_best(const population *p)
{
    size_t best = 0;
    for (size_t i = 1; i < p->count; i++)
        if (get_log_target(get_member(p, i)) > get_log_target(get_member(p, best)))
            best = i;
    return best;
}

static strided_array get_column(const population *p, void *first, size_t width)
{
    return (strided_array){first, p->count, width, p->stride, false};
}

void population_serialize(population *p, const char *name, serializer *s)
{
    serializer_open_group(s, name);
    SERIALIZE_FIELD(s, p, count);
    if (!serializer_require(s, p->count <= p->capacity))
        p->count = 0;
    evaluated_point *first = get_member(p, 0);
    serialize_array(s, "parameters",
                    get_column(p, get_member_values(p, 0), prior_param_count(p->prior)));
    serialize_array(s, "coordinates", get_column(p, first->coordinates, p->dimension));
    serialize_array(s, "log_prior", get_column(p, &first->prior.declared, 1));
    serialize_array(s, "log_jacobian", get_column(p, &first->prior.jacobian, 1));
    serialize_array(s, "loglik", get_column(p, &first->loglik, 1));
    serialize_array(s, "lost_weight", get_column(p, &first->lost_weight, 1));
    serialize_array(s, "unknown_weight", get_column(p, &first->unknown_weight, 1));
    serialize_array(s, "key", (strided_array){&first->key, p->count, 2, p->stride, true});
    serializer_close_group(s);
    for (size_t i = 0; serializer_is_loading(s) && !s->is_corrupt && i < p->count; i++)
        prior_at_params(p->prior, get_member_values(p, i), NULL, get_member_values(p, i));
}
