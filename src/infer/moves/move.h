/* A move that proposes from a member of a population. Metropolis-Hastings is in metropolis.h. */
#pragma once

#include "target/population.h"

typedef struct move move;

/* What a move achieved in one round, for it to adapt to. */
typedef struct {
    size_t member;
    double acceptance_probability;
} move_outcome;

typedef struct {
    /* Fills the trial's coordinates, prior density and values from member `index`. Returns the log
     * of the Hastings ratio, q(from | to) / q(to | from). Threads call it for different members. */
    double (*propose)(const move *self, const population *members, size_t index, rng *r,
                      evaluated_point *trial, double *values);
    /* Learns from one proposal. NULL for a move that has nothing to learn. */
    void (*adapt)(move *self, move_outcome outcome);
    /* Saves or loads its state. NULL for a move that has none. */
    void (*serialize)(move *self, serializer *s);
} move_ops;

/* The first field of each move's own struct. */
struct move {
    const move_ops *ops;
};

static inline void serialize_move(move *m, const char *name, serializer *s)
{
    serializer_open_group(s, name);
    m->ops->serialize(m, s);
    serializer_close_group(s);
}
