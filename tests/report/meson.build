units += ['layout']
node = find_program('node', required: false, disabler: true)
test('page', node, args: ['--test-reporter=tap', files('page.test.js'), skua_program],
  suite: ['report', 'slow'], env: test_env, timeout: 900)
