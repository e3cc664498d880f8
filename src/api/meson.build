library_sources += files('analyses.c', 'comparison.c', 'engine.c', 'fit.c', 'fit_list.c',
  'format_1.c', 'inputs.c', 'job.c', 'manifest.c', 'options.c', 'outputs.c', 'problem.c',
  'problem_message.c', 'progress.c', 'report_data.c', 'reproduce.c', 'result.c', 'sampling.c',
  'scenario.c', 'series_csv.c', 'summary.c', 'syntax.c', 'variables.c', 'warmup_diagnosis.c',
  'commands/check.c', 'commands/compare.c', 'commands/example.c', 'commands/fit.c',
  'commands/grid.c', 'commands/loglik.c', 'commands/predict.c', 'commands/read.c',
  'commands/report.c', 'commands/resume.c', 'commands/serve.c', 'commands/simulate.c',
  'commands/summary.c', 'commands/tune.c')
library_sources += custom_target(output: 'example_files.c', depfile: 'example_files.d',
  command: [embed, 'example_files', meson.project_source_root() / 'examples', '*/*.skua', '*/*.csv'])
