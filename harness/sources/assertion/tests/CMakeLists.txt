add_executable(assertion-suite fixtures/suite.c)
target_link_libraries(assertion-suite PRIVATE plimsoll-api PkgConfig::PLIMSOLL_CMOCKA
                      Threads::Threads)

plim_test(assertion-test SOURCES assertion_test.c LINK plim_installed
          DEPENDS assertion-suite installable)
target_compile_definitions(assertion-test PRIVATE SUITE="$<TARGET_FILE:assertion-suite>")
