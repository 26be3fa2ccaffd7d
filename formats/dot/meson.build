formats_sources += files('dot.cpp')
