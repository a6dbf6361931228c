plim_bench(judge-accuracy SOURCES accuracy.c LINK plim_judge_trials)
