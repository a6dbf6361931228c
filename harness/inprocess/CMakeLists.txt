plim_add_folders(probe host assertion)
if(PLIMSOLL_TESTS)
  add_subdirectory(probe/tests)
endif()
