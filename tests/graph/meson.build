units += ['float32_events', 'linearity', 'moments', 'reactions']
