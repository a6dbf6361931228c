plim_module(plim_store
  SOURCES database.c draft.c drift.c history.c levels.c load.c merge.c open.c origin.c packing.c rows.c
          save.c schema.c store.c tables.c
  LINK plim_baseline PkgConfig::SQLITE PkgConfig::XXHASH)
