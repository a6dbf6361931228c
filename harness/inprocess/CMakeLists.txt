plim_add_folders(probe host assertion)
