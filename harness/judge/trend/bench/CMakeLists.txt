plim_bench(judge-accuracy SOURCES accuracy.c LINK plim_judge_trials)
plim_bench(judge-speed SOURCES speed.c LINK plim_judge)
