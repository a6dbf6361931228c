plim_module(plim_reports
  SOURCES json.c json_values.c selection.c sparkline.c terminal.c wording.c
  LINK plim_model PkgConfig::JANSSON)
