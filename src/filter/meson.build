library_sources += files(
  'estimate_check.c', 'filter.c', 'row_blame.c', 'selection.c', 'simulate.c', 'ssm.c', 'support.c',
  'table.c',
  'core/buffer.c', 'core/model.c', 'core/ode.c', 'core/particle_set.c', 'core/row_text.c',
  'gaussian/linearization.c',
  'kalman/kalman.c', 'kalman/smoother.c',
  'particle/ancestry.c', 'particle/bootstrap.c', 'particle/details.c', 'particle/particle_filter.c',
  'particle/twisted.c',
  'twisting/bounds.c', 'twisting/newton.c', 'twisting/path.c', 'twisting/path_modes.c',
  'twisting/row_search.c', 'twisting/rows.c', 'twisting/twisting.c')
