html_bundles = {
  'page_style': files('assets/page.css'),
  'theme_script': files('assets/theme.js'),
}
embed_arguments = []
foreach name, parts : html_bundles
  embed_arguments += [name + '=', parts]
endforeach

formats_sources += custom_target(
  output: 'assets.cpp',
  command: ['sh', files('embed.sh'), embed_arguments],
  capture: true,
)
formats_sources += files(
  'line_chart.cpp',
  'page.cpp',
  'shell.cpp',
)
