# R builds the binding itself. This gives it the project's warnings, and clang-tidy its flags.
r_headers = dependency('libR', required: false, include_type: 'system')
if r_headers.found()
  static_library('r-binding', '../../r/src/convert.c', '../../r/src/job.c', '../../r/src/options.c',
    dependencies: [core_dep, r_headers])
endif
