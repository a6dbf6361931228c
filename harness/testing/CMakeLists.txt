if(PLIMSOLL_TESTS)
  plim_module(plim_testing SOURCES testing.c LINK plim_util PkgConfig::JANSSON PkgConfig::CMOCKA)
  target_compile_definitions(plim_testing PRIVATE PLIM_BUILD_BINDIR="${PLIM_BUILD_BINDIR}")
endif()
