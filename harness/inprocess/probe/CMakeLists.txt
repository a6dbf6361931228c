add_library(plim_probe MODULE
  caches.c children.c departed.c descriptors.c gauges.c heap.c ledger.c locks.c mappings.c
  modules.c own.c pages.c probe.c signal_stack.c sites.c threads.c timers.c unwind.c wire.c
  agent/agent.c agent/alone.c agent/crashes.c agent/line.c agent/thread.c
  timers/glib.c timers/kernel.c timers/libevent.c timers/library.c timers/libuv.c
  timers/pending.c
  jemalloc/arenas.c jemalloc/start.c jemalloc/stats.c jemalloc/watch.c)
target_include_directories(plim_probe PRIVATE "${PROJECT_SOURCE_DIR}"
                           ${PLIMSOLL_XXHASH_INCLUDE_DIRS})
target_link_libraries(plim_probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Binding a symbol lazily from inside malloc or a signal handler could deadlock.
target_link_options(plim_probe PRIVATE "LINKER:-z,now" "LINKER:-z,nodelete")
set_target_properties(plim_probe PROPERTIES
  PREFIX "" OUTPUT_NAME probe LIBRARY_OUTPUT_DIRECTORY "${PLIM_BUILD_PRIVATE_DIR}")
install(TARGETS plim_probe DESTINATION "${PLIM_PRIVATE_DIR}")
