formats_sources += files('firefox.cpp')
formats_deps += [json_dep]
