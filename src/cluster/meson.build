library_sources += files('channel.c', 'distributed_evaluator.c', 'worker.c')
