add_library(queues-test-support OBJECT support.c)
target_include_directories(queues-test-support PUBLIC "${PROJECT_SOURCE_DIR}" ../include)
target_link_libraries(queues-test-support PUBLIC PkgConfig::PLIMSOLL_CMOCKA Threads::Threads)
target_link_options(queues-test-support INTERFACE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)

# The instrumented library as it is shipped, where there is no probe.
plim_test(queues-traces
  SOURCES traces_test.c replay_fifo.c replay_kubesched.c replay_workqueue.c
  LINK plimsoll-queues-instrumented queues-test-support
  LABELS traces sanitize)

# The plain library's objects, so that their allocations can be counted and failed.
foreach(suite clock limiter workqueue fifo schedqueue memory)
  plim_test(queues-${suite} SOURCES ${suite}_test.c
    LINK plimsoll-queues-objects queues-test-support LABELS sanitize)
endforeach()
plim_test(queues-threads SOURCES threads_test.c
  LINK plimsoll-queues-objects queues-test-support LABELS sanitize threads)

plim_test(queues-hooks SOURCES hooks_test.c
  LINK plimsoll-queues-instrumented queues-test-support LABELS sanitize threads)

if(NOT PLIMSOLL_SANITIZE)
  add_test(NAME queues-abi COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/abi_test.sh"
    "${CMAKE_CURRENT_SOURCE_DIR}/../include" $<TARGET_FILE:plimsoll-queues>
    $<TARGET_FILE:plimsoll-queues-instrumented> "${CMAKE_C_COMPILER}")
endif()
