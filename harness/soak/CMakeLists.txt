plim_module(plim_soak SOURCES journal.c phases.c so_far.c soak.c standing.c
            LINK plim_store plim_scenario plim_judge plim_reports Threads::Threads)
