units += ['cell', 'date', 'matrix', 'table']
