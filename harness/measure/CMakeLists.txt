plim_module(plim_measure
  SOURCES guards.c journal.c loop.c measure.c observe.c progress.c schedule.c targets.c tracking.c
  LINK plim_reach plim_store plim_judge plim_reports Threads::Threads)

plim_test(journal-test SOURCES tests/journal_test.c LINK plim_measure plim_testing LABELS sanitize)
