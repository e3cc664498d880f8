library_sources += files('algorithms/adaptation.c', 'algorithms/checks.c',
  'algorithms/hill_climb.c', 'algorithms/initialization.c', 'algorithms/mode_search.c',
  'algorithms/mode_set.c', 'algorithms/particle_curve.c', 'algorithms/pmmh.c',
  'algorithms/sampling.c', 'algorithms/stage.c', 'algorithms/tempered_smc.c',
  'diagnostics/convergence.c', 'diagnostics/draw_set.c', 'diagnostics/missed_mass.c',
  'diagnostics/monitor.c', 'diagnostics/unknown_region.c', 'diagnostics/validation.c',
  'diagnostics/verdict.c', 'moves/chain_kernel.c', 'moves/differential.c', 'moves/independence.c',
  'moves/metropolis.c', 'moves/multiscale.c', 'moves/random_walk.c', 'sampler.c',
  'tuning/estimator_tuner.c', 'tuning/noise.c', 'tuning/pilot.c', 'tuning/window.c')
