plim_test(file_name_test SOURCES file_name_test.c LINK plim_files plim_testing LABELS sanitize)
plim_test(analyze_test SOURCES analyze_test.c LINK plim_testing DEPENDS plimsoll)
