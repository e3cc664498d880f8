project('d3', license: 'ISC')
provides = {
  'd3.min.js': files('package/dist/d3.min.js'),
  'd3.LICENSE': files('package/LICENSE'),
}
