/* The modes that are known, each with an approximation that stands for it. */
#pragma once

#include "infer/algorithms/stage.h"

typedef struct {
    double log_mass;        /* the prior times the likelihood, integrated over it */
    double log_target;      /* the typical log density in it */
    double min_log_density; /* of its approximation, within its bulk */
    size_t search_count;    /* the independent searches that reached it */
    size_t last_search;
} mode_statistics;

typedef struct {
    size_t count;
    approximation *approximations[MAX_MODES];
    mode_statistics statistics[MAX_MODES];
    population representatives; /* a point of each */
    double max_excess; /* nats by which a point's density may exceed what its mode accounts for */
} mode_set;

/* How a point stands to the known modes. */
typedef struct {
    bool is_explained; /* some mode accounts for its density */
    bool is_inside;    /* and it lies in that mode's bulk */
    size_t mode;       /* the one that accounts for most */
} mode_membership;

void mode_set_clear(mode_set *modes);

/* Measures a mode from a sample of it, with fresh estimates, and adds a copy of its approximation.
 * A full set drops its lightest. Overwrites the trials. */
MUST_CHECK bool mode_set_add(mode_set *modes, pmmh_context *c, const approximation *fitted,
                             const weighted_sample *sample, size_t search, rng *r, skua_error *err);

mode_membership mode_set_classify(const mode_set *modes, const population *points, size_t index);

/* Counts a search once for each mode that it reaches. */
void mode_set_record_visit(mode_set *modes, size_t mode, size_t search);

double mode_set_get_log_mass(const mode_set *modes);
double mode_set_get_fraction(const mode_set *modes, size_t mode);
size_t mode_set_find_heaviest(const mode_set *modes);

/* Whether it is heavy enough to be given proposals of its own. */
bool mode_set_is_significant(const mode_set *modes, size_t mode);

/* Gives the chains the significant modes, unless the first is the only one, and says whether it
 * did. The set is left empty. */
bool mode_set_hand_over(mode_set *modes, pmmh_context *c, rng *r);

void mode_set_serialize(mode_set *modes, serializer *s);
