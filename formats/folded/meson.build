formats_sources += files('folded.cpp')
