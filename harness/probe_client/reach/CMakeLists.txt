plim_module(plim_reach SOURCES frames.c memory.c paths.c pause.c reach.c roots.c scan.c tables.c
            LINK plim_graph plim_probe_client)
plim_add_folders(tests)
