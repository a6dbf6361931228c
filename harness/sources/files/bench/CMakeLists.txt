plim_bench(analyze_bench SOURCES analyze_bench.c LINK plim_util)
if(TARGET analyze_bench)
  add_dependencies(analyze_bench plimsoll)
  target_compile_definitions(analyze_bench PRIVATE PLIM_PROGRAM="${PLIM_BUILD_BINDIR}/plimsoll"
                                                   PLIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
