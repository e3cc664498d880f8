units += ['failures', 'job']
test('own_likelihood', executable('own_likelihood', '../../examples/c/own_likelihood.c',
  dependencies: core_dep, build_by_default: false), suite: 'api', env: test_env,
  workdir: meson.current_build_dir())

# A locale with a decimal comma, where the system has its source.
localedef = find_program('localedef', required: false)
if localedef.found()
  run_command(localedef, '-i', 'de_DE', '-f', 'ISO-8859-1', meson.project_build_root() / 'de_DE',
    check: false)
  test_env.set('SKUA_TEST_LOCALES', meson.project_build_root())
endif
