# plimsoll_add_test(<name> SOURCES <file>... [LIBRARIES <library>...] [ARGS <argument>...])
#
# Builds the scenarios in the sources as the module <name>, and adds the test <name>, which gives
# that module and ARGS to `plimsoll run`. The test has the label `plimsoll`.
function(plimsoll_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;ARGS")
  if(NOT arg_SOURCES OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: plimsoll_add_test(<name> SOURCES <file>... "
                        "[LIBRARIES <library>...] [ARGS <argument>...])")
  endif()

  add_library(${name} MODULE ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES PREFIX "")
  # Lines come from the debug information, so it is wanted in every build type.
  target_compile_options(${name} PRIVATE -g)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} Plimsoll::plimsoll)
  add_dependencies(${name} Plimsoll::cli)

  add_test(NAME ${name} COMMAND Plimsoll::cli run "$<TARGET_FILE:${name}>" ${arg_ARGS})
  set_tests_properties(${name} PROPERTIES LABELS plimsoll)
endfunction()
