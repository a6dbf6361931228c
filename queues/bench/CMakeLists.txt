pkg_check_modules(TIMER_PEERS IMPORTED_TARGET libuv libevent_core)
if(NOT TIMER_PEERS_FOUND)
  message(STATUS "queues-bench needs libuv and libevent, and is left out")
  return()
endif()

plim_bench(queues-bench SOURCES main.c queues.c timers.c
  LINK plimsoll-queues PkgConfig::TIMER_PEERS Threads::Threads)
target_include_directories(queues-bench PRIVATE "${PROJECT_SOURCE_DIR}")
