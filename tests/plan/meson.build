units += ['counters', 'covariates', 'out_of_memory', 'rows']
