plim_module(plim_soak SOURCES journal.c phases.c so_far.c soak.c standing.c
            LINK plim_store plim_scenario plim_judge plim_reports Threads::Threads)

plim_test(journal-test SOURCES tests/journal_test.c LINK plim_soak plim_testing LABELS sanitize)
if(PLIMSOLL_TESTS)
  plim_scenario_module(soak DIRECTORY "${PROJECT_BINARY_DIR}/tests" SOURCES tests/scenarios.c
                       LINK plimsoll-queues-instrumented)
  plim_test(soak-test SOURCES tests/soak_test.c LINK plim_store plim_testing
            DEPENDS plimsoll plim_module_soak)
  target_compile_definitions(soak-test PRIVATE PLIM_PROGRAM="$<TARGET_FILE:plimsoll>")
endif()
