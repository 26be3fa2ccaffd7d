libprof_sources += files(
  'event_set.cpp',
  'machine.cpp',
  'record_queue.cpp',
  'recorder.cpp',
  'ring.cpp',
  'ring_set.cpp',
  'sampling.cpp',
)
