plim_module(plim_baseline SOURCES baseline.c compare.c excess.c parts.c read.c summary.c write.c
            LINK plim_model PkgConfig::JANSSON)

plim_test(baseline-compare-test SOURCES tests/compare_test.c LINK plim_store_samples plim_testing
          LABELS sanitize)
