plim_module(plim_config SOURCES config.c document.c LINK plim_util PkgConfig::PLIMSOLL_YAML)

plim_test(config_test SOURCES tests/config_test.c LINK plim_config plim_testing LABELS sanitize)
plim_test(units_test SOURCES ../util/tests/units_test.c LINK plim_testing LABELS sanitize)
plim_add_folders(fuzz)
