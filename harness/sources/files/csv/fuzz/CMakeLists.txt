plim_fuzz(csv SOURCES csv_fuzz.c LINK plim_csv CORPUS corpus)
