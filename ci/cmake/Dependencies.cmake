# The libraries of others. ci/setup.sh names the Debian packages that hold them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# plim_depend(NAME module...)
# Makes PkgConfig::NAME and NAME_INCLUDE_DIRS for Plimsoll's folders.
# The cache is shared with a project that includes this one, so its variables get a prefix. That
# project may have given the target's name to another library, so plim_module() links
# PkgConfig::PLIMSOLL_NAME in its place.
function(plim_depend name)
  pkg_check_modules(PLIMSOLL_${name} REQUIRED IMPORTED_TARGET ${ARGN})
  set(${name}_INCLUDE_DIRS "${PLIMSOLL_${name}_INCLUDE_DIRS}" PARENT_SCOPE)
  if(NOT TARGET PkgConfig::${name})
    add_library(PkgConfig::${name} ALIAS PkgConfig::PLIMSOLL_${name})
  endif()
endfunction()

plim_depend(CURL libcurl)
plim_depend(DW libdw libelf)
plim_depend(EXPAT expat)
plim_depend(JANSSON jansson)
plim_depend(PROTOBUF_C libprotobuf-c)
plim_depend(SQLITE sqlite3)
plim_depend(XXHASH libxxhash)
plim_depend(YAML yaml-0.1)
plim_depend(ZLIB zlib)
find_library(PLIMSOLL_IBERTY_LIBRARY iberty REQUIRED)

if(PLIMSOLL_TESTS)
  plim_depend(CMOCKA cmocka)
endif()
