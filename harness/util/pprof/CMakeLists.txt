# The messages of the pprof format: #include <profile.pb-c.h>. The code is generated, so it is kept
# out of the warnings and of the list of files to lint.
find_program(PLIMSOLL_PROTOC_C protoc-c REQUIRED)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/profile.pb-c")
add_custom_command(
  OUTPUT "${generated}.c" "${generated}.h"
  COMMAND "${PLIMSOLL_PROTOC_C}" "--proto_path=${CMAKE_CURRENT_SOURCE_DIR}"
          "--c_out=${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/profile.proto"
  DEPENDS profile.proto
  VERBATIM)

plim_module(plim_pprof SOURCES "${generated}.c" LINK PkgConfig::PLIMSOLL_PROTOBUF_C)
target_include_directories(plim_pprof SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(plim_pprof PRIVATE -w)
set_target_properties(plim_pprof PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
