units += ['chains', 'decimal', 'directory']

# For the black-box tests.
foreach program : ['read_draws', 'resume_estimator']
  executable(program, program + '.c', dependencies: core_dep)
endforeach
shared_module('file_system_faults', 'file_system_faults.c', name_prefix: '',
  c_args: '-D_GNU_SOURCE', override_options: 'b_sanitize=none')
