# A format is told by content, so one function serves all; the corpus steers it into one reader.
foreach(format jemalloc legacy pprof)
  plim_fuzz(${format} SOURCES dump_fuzz.c LINK plim_profiles CORPUS corpus/${format})
endforeach()
