library_sources += files('array_extents.c', 'clock.c', 'dependence.c', 'describe.c',
  'diagnostics.c', 'discrete.c', 'evaluate.c', 'flow.c', 'influence.c', 'lang.c', 'lex.c',
  'lower_assignment.c', 'lower_block.c', 'lower_call.c', 'lower_constant.c', 'lower_date.c',
  'lower_declaration.c', 'lower_distribution.c', 'lower_expression.c', 'lower_model.c',
  'lower_read.c', 'overrides.c', 'parse.c', 'parse_expression.c', 'scope.c', 'slots.c', 'split.c',
  'suggestion.c')
