# One source, two libraries with the same ABI: with the probe's hooks, and without.

set(sources
  src/clock.c src/fifo.c src/heap.c src/instrument.c src/limiter.c src/sched_events.c
  src/sched_places.c src/schedqueue.c src/sync.c src/table.c src/workqueue.c)
list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")

# The objects are a target of their own so that tests can link them with a failing allocator.
function(plim_queues_library name instrumented)
  add_library(${name}-objects OBJECT ${sources})
  target_compile_definitions(${name}-objects PRIVATE PLIM_INSTRUMENTED=${instrumented})
  target_compile_options(${name}-objects PRIVATE -fno-semantic-interposition -fno-plt)
  target_include_directories(${name}-objects PUBLIC include
                             PRIVATE "${PROJECT_SOURCE_DIR}" ${PLIMSOLL_XXHASH_INCLUDE_DIRS})
  target_link_libraries(${name}-objects PUBLIC Threads::Threads)

  add_library(${name} SHARED $<TARGET_OBJECTS:${name}-objects>)
  target_include_directories(${name} INTERFACE
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(${name} PRIVATE Threads::Threads)
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endfunction()

plim_queues_library(plimsoll-queues 0)
plim_queues_library(plimsoll-queues-instrumented 1)
# A tail call would take the public function, or a callback's caller, out of a blamed stack.
target_compile_options(plimsoll-queues-instrumented-objects PRIVATE -fno-optimize-sibling-calls)

if(PLIMSOLL_TESTS)
  plim_add_folders(tests bench)
endif()
