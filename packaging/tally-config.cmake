# find_package(tally) gives tally::tally (shared) and tally::static.
include(${CMAKE_CURRENT_LIST_DIR}/tally-targets.cmake)
