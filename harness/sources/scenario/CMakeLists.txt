plim_module(plim_scenario
  SOURCES catalog.c entry.c job.c locks.c phases.c session.c source.c supervise.c watchdog.c
  LINK plim_probe_client plim_measure)
add_dependencies(plim_scenario plim_host)

if(PLIMSOLL_TESTS)
  plim_add_folders(tests)
endif()
