plim_fuzz(massif SOURCES massif_fuzz.c LINK plim_massif CORPUS corpus)
