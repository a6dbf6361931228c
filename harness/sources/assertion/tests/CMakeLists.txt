add_executable(assertion-suite fixtures/suite.c)
target_link_libraries(assertion-suite PRIVATE plimsoll-api PkgConfig::PLIMSOLL_CMOCKA
                      Threads::Threads)

plim_test(assertion-test SOURCES assertion_test.c LINK plim_installed
          DEPENDS assertion-suite installable)
target_compile_definitions(assertion-test PRIVATE SUITE="$<TARGET_FILE:assertion-suite>")

enable_language(CXX)
find_package(GTest REQUIRED)
find_package(Catch2 REQUIRED)

add_executable(assertion-plain fixtures/plain.c)
add_executable(assertion-gtest fixtures/gtest.cc)
add_executable(assertion-catch2 fixtures/catch2.cc)
target_link_libraries(assertion-plain PRIVATE plimsoll-api Threads::Threads)
target_link_libraries(assertion-gtest PRIVATE plimsoll-api GTest::gtest_main)
target_link_libraries(assertion-catch2 PRIVATE plimsoll-api Catch2::Catch2WithMain)
# These flags keep the frameworks quick to compile.
target_compile_options(assertion-gtest PRIVATE -O0 -g1)
target_compile_options(assertion-catch2 PRIVATE -O0 -g1)

plim_test(assertion-frameworks-test SOURCES frameworks_test.c LINK plim_testing
          DEPENDS assertion-plain assertion-gtest assertion-catch2 installable)
target_compile_definitions(assertion-frameworks-test PRIVATE
  SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures" PLAIN="$<TARGET_FILE:assertion-plain>"
  GTEST="$<TARGET_FILE:assertion-gtest>" CATCH2="$<TARGET_FILE:assertion-catch2>")
