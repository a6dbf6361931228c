# What users get: the public targets, the installed tree and the Debian package. The probe, the
# host and the bundled scenarios are installed by their own folders.

add_library(plimsoll-marks INTERFACE)
target_include_directories(plimsoll-marks INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(plimsoll-marks INTERFACE ${CMAKE_DL_LIBS})

# A target has the same public name for find_package() and for a project that includes this one.
function(plim_publish target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT Plimsoll)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(Plimsoll::${name} ALIAS ${target})
  else()
    add_library(Plimsoll::${name} ALIAS ${target})
  endif()
endfunction()

plim_publish(plimsoll cli)
plim_publish(plimsoll-api plimsoll)
plim_publish(plimsoll-marks marks)
plim_publish(plimsoll-queues queues)
plim_publish(plimsoll-queues-instrumented queues-instrumented)
# Tests run the program without linking it, so nothing else would have a parent project build it.
set_target_properties(plimsoll PROPERTIES EXCLUDE_FROM_ALL OFF)
include(PlimsollAddTest.cmake)

install(DIRECTORY "${PROJECT_SOURCE_DIR}/harness/include/" "${PROJECT_SOURCE_DIR}/queues/include/"
        TYPE INCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs/"
        DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/plimsoll"
        REGEX "/examples/(tests|CMakeLists.txt)$" EXCLUDE)

# The CMake package.
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Plimsoll")
write_basic_package_version_file(PlimsollConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT Plimsoll NAMESPACE Plimsoll:: FILE PlimsollTargets.cmake DESTINATION "${package_dir}")
install(FILES PlimsollConfig.cmake PlimsollAddTest.cmake
              "${CMAKE_CURRENT_BINARY_DIR}/PlimsollConfigVersion.cmake" DESTINATION "${package_dir}")

# The pkg-config files. They find the tree from their own place, so that it can be moved.
function(plim_pkg_config name description cflags)
  file(RELATIVE_PATH up "/tree/${CMAKE_INSTALL_LIBDIR}/pkgconfig" "/tree")
  string(REGEX REPLACE "/$" "" up "${up}")
  list(JOIN ARGN " " requires)
  configure_file(library.pc.in ${name}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc"
          DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

plim_pkg_config(plimsoll "Scenarios and assertions for Plimsoll, which finds heap growth"
                -fno-optimize-sibling-calls plimsoll-queues-instrumented = ${PROJECT_VERSION})
plim_pkg_config(plimsoll-queues "A workqueue, a FIFO and a scheduling queue" "")
plim_pkg_config(plimsoll-queues-instrumented "Plimsoll's queues, with hooks for its probe" "")

# The manual page, from the program's own help, which a cross build cannot run.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT plimsoll.1
    COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/manual.sh" "$<TARGET_FILE:plimsoll>"
            "${CMAKE_CURRENT_SOURCE_DIR}/plimsoll.1.in" plimsoll.1
    DEPENDS plimsoll manual.sh plimsoll.1.in
    VERBATIM)
  add_custom_target(plimsoll-manual ALL DEPENDS plimsoll.1)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/plimsoll.1"
          DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(Debian.cmake)
endif()
if(PLIMSOLL_TESTS)
  plim_add_folders(tests)
endif()
