plim_module(plim_link SOURCES channel.c link.c preload.c procfs.c sample.c stacks.c
            LINK plim_judge plim_profiles plim_symbols)
add_dependencies(plim_link plim_probe)
