formats_sources += files('pprof.cpp')
cpp.has_header('protozero/pbf_writer.hpp', required: true)
