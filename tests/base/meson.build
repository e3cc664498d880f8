units += ['arena', 'file', 'text']
