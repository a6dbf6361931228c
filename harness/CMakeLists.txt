# In the order of their dependencies: a folder uses only those before it.
plim_add_folders(util model testing config judge symbols graph inprocess runs probe_client
                 probe_client/reach measure sources cli bench)
