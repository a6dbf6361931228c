plim_module(plim_graph SOURCES graph.c links.c naming.c route.c sample.c search.c LINK plim_symbols)

plim_test(graph-test SOURCES tests/graph_test.c LINK plim_graph plim_testing LABELS sanitize)
plim_bench(graph-bench SOURCES bench/scale.c LINK plim_graph)
