include("${CMAKE_CURRENT_LIST_DIR}/PlimsollTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PlimsollAddTest.cmake")
