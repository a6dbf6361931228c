plim_add_folders(trend)
plim_module(plim_judge
  SOURCES blocks.c judge.c kinds.c limits.c markers.c pools.c reason.c retries.c rules.c sweep.c usage.c
          verdict.c warnings.c
          blame/frames.c blame/holders.c blame/migration.c blame/queues.c blame/sites.c
          blame/stays.c blame/suspects.c blame/tables.c
          findings/context.c findings/leads.c findings/words.c
  LINK plim_trend)
plim_add_folders(tests)
