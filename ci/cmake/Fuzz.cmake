# Fuzz targets. ci/fuzz builds them for libFuzzer; every other build replays their kept inputs.

option(PLIMSOLL_FUZZ "Build the fuzz targets for libFuzzer (needs clang)" OFF)
mark_as_advanced(PLIMSOLL_FUZZ)
if(PLIMSOLL_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  file(REMOVE_RECURSE "${PROJECT_BINARY_DIR}/fuzz-corpora")
endif()

# plim_fuzz(NAME SOURCES file... [LINK library...] CORPUS folder)
# The sources define the function in harness/testing/fuzz.h. The folder holds a few small seeds,
# and each input that ever made the target fail. The target and its test are called fuzz-NAME.
function(plim_fuzz name)
  cmake_parse_arguments(arg "" "CORPUS" "SOURCES;LINK" ${ARGN})
  get_filename_component(corpus "${arg_CORPUS}" ABSOLUTE)
  if(PLIMSOLL_FUZZ)
    add_executable(fuzz-${name} ${arg_SOURCES})
    target_link_libraries(fuzz-${name} PRIVATE ${arg_LINK} plim_util)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz-${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzzers")
    file(WRITE "${PROJECT_BINARY_DIR}/fuzz-corpora/${name}" "${corpus}\n")
  elseif(PLIMSOLL_TESTS)
    plim_test(fuzz-${name} SOURCES ${arg_SOURCES} "${PROJECT_SOURCE_DIR}/harness/testing/fuzz.c"
              LINK ${arg_LINK} plim_testing LABELS sanitize)
    target_compile_definitions(fuzz-${name} PRIVATE PLIM_FUZZ_CORPUS="${corpus}")
  endif()
endfunction()
