# tally top is a program of its own, so that other commands do not load ncurses.
find_library(NCURSES_LIBRARY ncursesw)
find_library(TINFO_LIBRARY tinfo)
if(NOT NCURSES_LIBRARY AND TALLY_GUEST)
  return()
elseif(NOT NCURSES_LIBRARY)
  message(FATAL_ERROR "tally top needs ncursesw; on Debian, install libncurses-dev")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tally-top ${sources})
tally_source_target(tally-top)
target_link_libraries(tally-top PRIVATE
  tally_cli ${NCURSES_LIBRARY} $<$<BOOL:${TINFO_LIBRARY}>:${TINFO_LIBRARY}>)
set_target_properties(tally-top PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tally)
install(TARGETS tally-top DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tally)
