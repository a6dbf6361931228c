# The cmocka assertion has a part in libplimsoll, a part in the probe, and a program that judges.

target_sources(plimsoll-api PRIVATE assertion.c place.c restart.c
               ../link/preload.c ../probe/wire.c ../util/error.c ../util/memory.c)
target_link_libraries(plimsoll-api PRIVATE ${CMAKE_DL_LIBS})
target_sources(plim_probe PRIVATE guest.c)

add_executable(plim_referee main.c referee.c)
target_link_libraries(plim_referee PRIVATE plim_config plim_scenario plim_reports)
set_target_properties(plim_referee PROPERTIES
  OUTPUT_NAME referee RUNTIME_OUTPUT_DIRECTORY "${PLIM_BUILD_PRIVATE_DIR}")
install(TARGETS plim_referee DESTINATION "${PLIM_PRIVATE_DIR}")
add_dependencies(plimsoll plim_referee)

if(PLIMSOLL_TESTS)
  plim_add_folders(tests)
endif()
