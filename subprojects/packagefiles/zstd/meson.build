project('zstd', 'c', version: '1.5.4', default_options: ['werror=false', 'warning_level=0'])

sources = run_command('find', 'lib/common', 'lib/compress', 'lib/decompress', '-name', '*.c', check: true).stdout().split()
libzstd_dep = declare_dependency(
  include_directories: include_directories('lib'),
  link_with: static_library('zstd', sources, c_args: '-DZSTD_DISABLE_ASM'),
)
