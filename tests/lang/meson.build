units += ['errors', 'lower', 'random']
helpers = files('reference_interpreter.c', 'random_model.c', 'random_text.c')
