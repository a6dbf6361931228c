set(here "${CMAKE_CURRENT_BINARY_DIR}")
plim_scenario_module(sources DIRECTORY "${here}" SOURCES fixtures/scenario.c fixtures/workloads.c
                     LINK ${CMAKE_DL_LIBS})
set_target_properties(plim_module_sources PROPERTIES OUTPUT_NAME workload)

foreach(name program assertion suite)
  add_executable(sources-${name} fixtures/${name}.c fixtures/workloads.c)
  target_include_directories(sources-${name} PRIVATE "${PROJECT_SOURCE_DIR}/harness/include")
  target_compile_options(sources-${name} PRIVATE -fno-optimize-sibling-calls)
  target_link_libraries(sources-${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(sources-${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
target_link_libraries(sources-assertion PRIVATE plimsoll-api PkgConfig::PLIMSOLL_CMOCKA)

plim_test(sources-test SOURCES sources_test.c LINK plim_testing
          DEPENDS plimsoll plim_module_sources sources-program sources-assertion sources-suite)
target_compile_definitions(sources-test PRIVATE FIXTURES="${here}")
# The limit on POSIX timers counts all those of a user.
set_tests_properties(sources-test PROPERTIES RESOURCE_LOCK posix-timers)
