library_sources += files('chain_summary.c', 'cholesky.c', 'clusters.c', 'ess.c', 'mixture.c',
  'radix_sort.c', 'rng.c', 'sample.c', 'sinh_arcsinh.c', 'weighted_sample.c')
