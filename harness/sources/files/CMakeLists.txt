plim_add_folders(csv profiles)
