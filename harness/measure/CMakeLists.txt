plim_module(plim_measure SOURCES journal.c progress.c so_far.c
            LINK plim_store plim_judge plim_reports Threads::Threads)

plim_test(journal-test SOURCES tests/journal_test.c LINK plim_measure plim_testing LABELS sanitize)
