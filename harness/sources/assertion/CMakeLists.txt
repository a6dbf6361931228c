add_executable(plim_monitor main.c monitor.c)
target_link_libraries(plim_monitor PRIVATE plim_config plim_scenario plim_reports)
set_target_properties(plim_monitor PROPERTIES
  OUTPUT_NAME monitor RUNTIME_OUTPUT_DIRECTORY "${PLIM_BUILD_PRIVATE_DIR}")
install(TARGETS plim_monitor DESTINATION "${PLIM_PRIVATE_DIR}")


if(PLIMSOLL_TESTS)
  plim_add_folders(tests)
endif()
