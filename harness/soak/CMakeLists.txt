plim_module(plim_soak SOURCES journal.c outlook.c
            LINK plim_store plim_reports plim_judge Threads::Threads)
