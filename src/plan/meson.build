library_sources += files('build.c', 'builder.c', 'column_dependence.c', 'counters.c',
  'covariate_table.c', 'covariates.c', 'default_window.c', 'describe.c', 'equalities.c', 'rows.c',
  'series.c', 'series_values.c', 'steps.c', 'time_column.c', 'times.c')
