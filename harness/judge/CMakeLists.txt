plim_module(plim_judge
  SOURCES blame.c curve.c judge.c kinds.c leads.c rate.c rise.c rules.c sampled.c sites.c stairs.c suspects.c trend.c
          verdict.c words.c
  LINK plim_model m)
plim_add_folders(tests bench)
