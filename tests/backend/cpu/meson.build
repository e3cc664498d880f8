units += ['emit', 'native']
