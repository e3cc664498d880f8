units += ['sampler', 'verdict']
helpers = files('synthetic_target.c')
