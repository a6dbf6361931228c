plim_add_folders(files scenario valgrind scrape watch assertion)
