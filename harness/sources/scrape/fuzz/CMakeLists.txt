plim_fuzz(prometheus SOURCES prometheus_fuzz.c LINK plim_scrape CORPUS corpus)
