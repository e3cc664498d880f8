library_sources += files('approximation.c', 'coordinate.c', 'point_evaluator.c', 'population.c',
  'prior.c', 'prior_distribution.c', 'pseudo_observation.c', 'standardization.c', 'structure.c')
