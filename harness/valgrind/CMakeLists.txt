plim_module(plim_valgrind SOURCES memcheck.c valgrind.c LINK plim_scenario PkgConfig::EXPAT)
plim_add_folders(tests fuzz)
