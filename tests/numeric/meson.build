units += ['chain_summary', 'sample']
