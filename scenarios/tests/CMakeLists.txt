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
  plim_scenario_module(controllers DIRECTORY "${PROJECT_BINARY_DIR}/tests"
                       SOURCES fixtures/controllers.c)
  plim_test(scenarios-controllers SOURCES controllers_test.c LINK plim_testing
            DEPENDS plimsoll plim_module_controllers)
  add_test(NAME scenarios-selftest COMMAND plimsoll selftest)
  set_tests_properties(scenarios-selftest PROPERTIES TIMEOUT 900 PROCESSORS 2)
endif()

# A copy of the instrumented library, under the same name, that counts the branches which it takes.
string(REGEX MATCH "^[0-9]+" gcc_major "${CMAKE_C_COMPILER_VERSION}")
find_program(PLIMSOLL_GCOV NAMES gcov-${gcc_major} gcov)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND PLIMSOLL_GCOV AND NOT PLIMSOLL_SANITIZE)
  get_target_property(queue_sources plimsoll-queues-instrumented-objects SOURCES)
  add_library(queues-counted SHARED ${queue_sources})
  target_include_directories(queues-counted PRIVATE
    "$<TARGET_PROPERTY:plimsoll-queues-instrumented-objects,INCLUDE_DIRECTORIES>")
  target_compile_definitions(queues-counted PRIVATE PLIM_INSTRUMENTED=1)
  target_compile_options(queues-counted PRIVATE -O0 --coverage -fprofile-update=atomic)
  target_link_libraries(queues-counted PRIVATE --coverage Threads::Threads)
  set_target_properties(queues-counted PROPERTIES
    OUTPUT_NAME plimsoll-queues-instrumented SOVERSION 0 EXPORT_COMPILE_COMMANDS OFF
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/counted")
  add_test(NAME scenarios-branches COMMAND "${PROJECT_SOURCE_DIR}/ci/branches"
    $<TARGET_FILE:plimsoll> $<TARGET_FILE:queues-counted>
    "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/queues-counted.dir" "${PLIMSOLL_GCOV}")
endif()
