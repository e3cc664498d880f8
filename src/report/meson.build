library_sources += files('density.c', 'document.c', 'layout.c', 'noise.c', 'numbers.c', 'page.c',
  'parameters.c', 'run_warnings.c', 'timeline.c', 'text/check.c', 'text/comparison.c',
  'text/grid.c', 'text/loglik.c', 'text/methods.c', 'text/predictive_checks.c', 'text/progress.c',
  'text/summary.c', 'text/tune.c')
library_sources += custom_target(output: 'page_files.c', depfile: 'page_files.d',
  command: [embed, 'page_files', meson.current_source_dir() / 'page', '*.js', '*.css'])
