plim_module(plim_attach SOURCES attach.c LINK plim_driver)
