plim_module(plim_profiles
  SOURCES contents.c dump.c file_name.c group.c jemalloc.c legacy.c lookalike.c maps.c parse.c
          pprof.c record.c scan.c survey.c timeline.c
  LINK plim_symbols plim_pprof plim_csv PkgConfig::PLIMSOLL_ZLIB)
plim_add_folders(tests fuzz bench)
