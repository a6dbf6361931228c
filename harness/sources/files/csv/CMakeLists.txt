plim_module(plim_csv
  SOURCES axis.c column.c csv.c layout.c moment.c names.c number.c order.c table.c
  LINK plim_model)

plim_test(csv_test SOURCES tests/csv_test.c LINK plim_csv plim_testing LABELS sanitize)
plim_add_folders(fuzz)
