if(NOT PLIMSOLL_TESTS)
  return()
endif()

plim_module(plim_judge_trials SOURCES shapes.c trials.c LINK plim_judge)

foreach(suite courses leads rate real_series trend)
  plim_test(judge_${suite}_test SOURCES ${suite}_test.c
            LINK plim_judge_builder plim_judge_trials LABELS sanitize)
endforeach()
