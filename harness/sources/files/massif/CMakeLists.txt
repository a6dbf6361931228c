plim_module(plim_massif SOURCES massif.c LINK plim_profiles)
plim_test(massif_test SOURCES tests/massif_test.c LINK plim_testing DEPENDS plimsoll)
plim_add_folders(fuzz)
