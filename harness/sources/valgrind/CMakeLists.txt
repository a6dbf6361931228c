plim_module(plim_valgrind SOURCES memcheck.c valgrind.c
            LINK plim_scenario PkgConfig::PLIMSOLL_EXPAT)
plim_add_folders(tests fuzz)
