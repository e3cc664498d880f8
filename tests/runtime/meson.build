# The runtime is headers alone, so each test is built for every vector width that this machine runs.
vector_targets = run_command(meson.project_source_root() / 'tools/vector-targets',
  host_machine.cpu_family(), check: true)
foreach target : vector_targets.stdout().split()
  foreach topic : ['math', 'random', 'continuous', 'counts', 'resample', 'tails']
    name = topic + '_' + target.split('=')[1]
    program = executable('runtime_' + name, 'test_' + topic + '.c', include_directories: [includes, '..'],
      dependencies: [libraries, dependency('cmocka')], build_by_default: false,
      c_args: [target, '-fno-math-errno', '-Wno-conversion'])
    test(name, program, suite: 'runtime', timeout: 600)
  endforeach
endforeach
