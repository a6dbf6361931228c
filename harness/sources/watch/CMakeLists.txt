plim_module(plim_watch
  SOURCES fitness.c listener.c load.c marks.c outcome.c process.c process_table.c ready.c reaper.c
          subject.c tracking.c watch.c
  LINK plim_probe_client plim_measure)

if(PLIMSOLL_TESTS)
  plim_add_folders(tests)
endif()
