plim_add_folders(baseline store)
