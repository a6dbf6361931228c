plim_module(plim_trend
  SOURCES curve.c rate.c rise.c sampled.c sensitivity.c stairs.c trend.c views.c
  LINK plim_model m)
plim_add_folders(tests bench)
