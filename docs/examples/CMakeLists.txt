# Each example is a project of its own. Here its sources are only held to this project's warnings.
if(PLIMSOLL_TESTS)
  add_library(example-sessions OBJECT
    sessions/scenario.c sessions/server.c sessions/sessions.c sessions/sessions_test.c)
  target_link_libraries(example-sessions PRIVATE plimsoll-api PkgConfig::PLIMSOLL_CMOCKA)
endif()

plim_test(tutorial-test SOURCES tests/tutorial_test.c LINK plim_installed DEPENDS installable)
