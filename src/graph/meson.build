library_sources += files('cells.c', 'derivative.c', 'distribution.c', 'distributions/formulas.c',
  'events.c', 'expression.c', 'float32_network.c', 'core/graph.c', 'leap.c', 'linearity.c', 'network.c',
  'program.c', 'rounding.c', 'schedule.c', 'statement.c')

# Each row of the table names its file of formulas.
foreach row : import('fs').read('../ir/distributions.def').split('\n')
  if row.startswith('DISTRIBUTION(')
    library_sources += files('distributions' / row.split(',')[1].strip() + '.c')
  endif
endforeach
