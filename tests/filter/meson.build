units += ['ancestry', 'filter', 'paths', 'table', 'twisting']
