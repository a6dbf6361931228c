plim_test(dump_test SOURCES dump_test.c LINK plim_profiles plim_testing LABELS sanitize)
