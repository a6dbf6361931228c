plim_module(plim_graph SOURCES graph.c links.c naming.c route.c sample.c search.c LINK plim_symbols)
