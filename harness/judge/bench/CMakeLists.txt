plim_bench(judge-accuracy SOURCES accuracy.c ../tests/shapes.c ../tests/trials.c LINK plim_judge)
