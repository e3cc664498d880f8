units += ['checks']
