plim_module(plim_scrape
  SOURCES address.c endpoint.c gauges.c http.c prometheus.c restart.c scrape.c secrets.c service.c
  LINK plim_driver plim_profiles PkgConfig::PLIMSOLL_CURL)
plim_add_folders(tests fuzz)
