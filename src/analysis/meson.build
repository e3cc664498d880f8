library_sources += files('bands.c', 'checks.c', 'criteria.c', 'deviance.c', 'evidence.c', 'grid.c',
  'modes.c', 'paths.c', 'posterior.c', 'replicate.c', 'series.c')
