project('plot', license: 'ISC')
provides = {
  'plot.umd.min.js': files('package/dist/plot.umd.min.js'),
  'plot.LICENSE': files('package/LICENSE'),
}
