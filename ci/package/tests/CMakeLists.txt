# All that `cmake --install` needs to have been built.
add_custom_target(installable)
add_dependencies(installable plimsoll plimsoll-manual plimsoll-queues)

plim_module(plim_installed SOURCES installed.c LINK plim_testing)
target_compile_definitions(plim_installed PRIVATE PLIM_BUILD_DIR="${PROJECT_BINARY_DIR}"
                           PLIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           PUBLIC PLIM_LIBDIR="${CMAKE_INSTALL_LIBDIR}")

foreach(suite install deb fetch)
  plim_test(package-${suite}-test SOURCES ${suite}_test.c LINK plim_installed LABELS package
            DEPENDS installable)
endforeach()
# It holds a whole build, so it should not be the last to start.
set_tests_properties(package-fetch-test PROPERTIES COST 100)

# The suites build this as a user would. Here it is only held to this project's warnings.
add_library(package-fixtures OBJECT fixtures/retries.c fixtures/queue.c)
target_link_libraries(package-fixtures PRIVATE plimsoll-api)
