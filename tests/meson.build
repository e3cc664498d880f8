test_deps = [core_dep, dependency('cmocka')]
test_env = environment({
  'SKUA_CACHE': meson.project_build_root() / 'kernel-cache',
  'SKUA_SOURCE': meson.project_source_root(),
})

# `make test-unit` omits these, which spend seconds simulating or compiling kernels.
slow_units = ['graph/reactions', 'graph/float32_events', 'exact/bootstrap', 'exact/densities',
  'exact/discrete', 'exact/kalman', 'exact/misbehaviour', 'exact/reference', 'exact/twisted',
  'infer/sampler', 'infer/verdict', 'lang/random', 'api/failures']

# A directory lists its cmocka programs in `units`: NAME is built from test_NAME.c and `helpers`.
foreach directory : layers + ['exact']
  units = []
  helpers = []
  subdir(directory)
  foreach unit : units
    program = executable(directory.underscorify() + '_' + unit, directory / 'test_' + unit + '.c',
      helpers, dependencies: test_deps, c_args: '-Wno-conversion', build_by_default: false)
    suites = [directory] + (directory / unit in slow_units ? ['slow'] : [])
    test(unit, program, suite: suites, env: test_env, timeout: 600)
  endforeach
endforeach
subdir('r')

if cc.get_id() == 'clang'
  foreach directory, name : {'lang': 'fuzz_model', 'plan': 'fuzz_files'}
    executable(name, directory / name + '.c', dependencies: core_dep, c_args: '-Wno-conversion',
      link_args: '-fsanitize=fuzzer', build_by_default: false)
  endforeach
endif
