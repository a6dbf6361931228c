if(NOT PLIMSOLL_TESTS)
  return()
endif()

plim_scenario_module(memory-errors DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" SOURCES memory_errors.c)

plim_test(memcheck_test SOURCES memcheck_test.c LINK plim_valgrind plim_testing LABELS sanitize)
plim_test(valgrind_test SOURCES valgrind_test.c LINK plim_testing
          DEPENDS plimsoll plim_module_memory-errors)
