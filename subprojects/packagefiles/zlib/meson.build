project('zlib', 'c', version: '1.2.13', default_options: ['werror=false', 'warning_level=0'])

# No gz*.c: prof only uses streams and checksums.
sources = files(
  'adler32.c', 'compress.c', 'crc32.c', 'deflate.c', 'inffast.c', 'inflate.c', 'inftrees.c', 'trees.c', 'uncompr.c',
  'zutil.c',
)
zlib_dep = declare_dependency(include_directories: include_directories('.'), link_with: static_library('z', sources))
