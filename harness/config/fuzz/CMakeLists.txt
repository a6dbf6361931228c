plim_fuzz(config SOURCES config_fuzz.c LINK plim_config CORPUS corpus)
