formats_sources += files('csv.cpp')
