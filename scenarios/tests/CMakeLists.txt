if(NOT PLIMSOLL_TESTS)
  return()
endif()

plim_test(scenarios-expectations
  SOURCES expectations_test.c "${PROJECT_SOURCE_DIR}/harness/cli/expectations.c"
  LINK plim_model plim_testing LABELS sanitize)

# The probe needs jemalloc, which a sanitizer replaces.
if(NOT PLIMSOLL_SANITIZE)
  plim_test(scenarios-volcano SOURCES volcano_test.c LINK plim_testing DEPENDS plimsoll)
  plim_test(scenarios-bundled SOURCES bundled_test.c LINK plim_testing DEPENDS plimsoll)
  add_test(NAME scenarios-selftest COMMAND plimsoll selftest)
  set_tests_properties(scenarios-selftest PROPERTIES TIMEOUT 900 PROCESSORS 2)
endif()
