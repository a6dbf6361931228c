plim_module(plim_baseline SOURCES baseline.c compare.c excess.c parts.c read.c summary.c write.c
            LINK plim_model PkgConfig::JANSSON)
