plim_module(plim_judge
  SOURCES
    # One series
    curve.c rate.c rise.c sampled.c sensitivity.c stairs.c trend.c views.c
    # Who holds it
    blame.c holders.c leads.c sites.c suspects.c tables.c
    # The whole recording
    judge.c kinds.c rules.c verdict.c words.c
  LINK plim_model m)
plim_add_folders(tests bench)
