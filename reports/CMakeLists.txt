plim_module(plim_reports
  SOURCES folded.c json.c json_values.c junit.c markdown.c markup.c prometheus.c sarif.c
          selection.c sparkline.c terminal.c wording.c
  LINK plim_model PkgConfig::JANSSON)
