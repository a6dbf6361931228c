plim_fuzz(file-name SOURCES file_name_fuzz.c LINK plim_files CORPUS corpus)
