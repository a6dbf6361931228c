plim_module(plim_watch
  SOURCES family.c fitness.c keeper.c listener.c load.c marks.c outcome.c ready.c roster.c
          scrutiny.c subject.c watch.c
  LINK plim_link plim_soak)

if(PLIMSOLL_TESTS)
  plim_add_folders(tests)
endif()
