plim_module(plim_trend
  SOURCES climb.c curve.c drift.c fall.c floor.c outlook.c rate.c reading.c rise.c sampled.c
          sensitivity.c stairs.c trend.c
  LINK plim_model m)
plim_add_folders(tests bench)
