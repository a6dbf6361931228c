plim_fuzz(memcheck SOURCES memcheck_fuzz.c LINK plim_valgrind CORPUS corpus)
