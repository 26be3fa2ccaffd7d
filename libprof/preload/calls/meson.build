calls_shim = shared_module(
  'prof-calls',
  files('attach.c', 'blocks.c', 'launches.c', 'sites.c', 'stand_ins.c', 'timing.c', 'wrappers.c'),
  include_directories: libprof_private,
  # Nothing may turn into a call that the source does not show: it could run before relocation, or recurse.
  c_args: ['-D_GNU_SOURCE', '-U_FORTIFY_SOURCE', '-fno-builtin', '-fno-stack-protector'],
  link_args: ['-Wl,-z,now', '-Wl,-z,defs'],
  dependencies: [dependency('dl'), threads_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'optimization=2'],
  install: true,
  install_dir: get_option('libdir') / 'prof',
)
