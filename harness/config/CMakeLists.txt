plim_module(plim_config SOURCES config.c document.c LINK plim_util PkgConfig::YAML)
