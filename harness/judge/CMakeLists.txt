plim_add_folders(trend)
plim_module(plim_judge
  SOURCES context.c judge.c kinds.c leads.c limits.c markers.c pools.c queues.c reason.c retries.c rules.c sweep.c usage.c verdict.c warnings.c words.c
          blame/frames.c blame/holders.c blame/migration.c blame/sites.c blame/stays.c blame/suspects.c blame/tables.c
  LINK plim_trend)
plim_add_folders(tests)
