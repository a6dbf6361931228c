if(PLIMSOLL_TESTS)
  plim_module(plim_testing SOURCES testing.c
              LINK plim_util PkgConfig::PLIMSOLL_JANSSON PkgConfig::PLIMSOLL_CMOCKA)
  target_compile_definitions(plim_testing PRIVATE PLIM_BUILD_BINDIR="${PLIM_BUILD_BINDIR}")
endif()
