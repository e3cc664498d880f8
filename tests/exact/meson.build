units += ['bootstrap', 'densities', 'deterministic', 'discrete', 'kalman', 'misbehaviour',
  'reference', 'twisted']
