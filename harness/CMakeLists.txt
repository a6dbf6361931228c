# In the order of their dependencies: a folder uses only those before it.
plim_add_folders(util model testing config judge symbols probe host csv pprof profiles link scenario
                 valgrind scrape baseline store soak watch cli assertion bench)
