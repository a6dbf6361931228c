plim_module(plim_scenario
  SOURCES catalog.c job.c locks.c measure.c replay.c session.c supervise.c watchdog.c
  LINK plim_link)
add_dependencies(plim_scenario plim_host)

if(PLIMSOLL_TESTS)
  plim_add_folders(tests)
endif()
