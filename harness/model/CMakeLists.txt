plim_module(plim_model SOURCES profile.c recording.c result.c series.c stacks.c LINK plim_util)
