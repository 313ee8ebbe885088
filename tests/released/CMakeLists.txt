# Its own folder of headers comes before today's.
add_executable(released_program program.c)
target_include_directories(released_program BEFORE PRIVATE include)
target_compile_definitions(released_program PRIVATE _GNU_SOURCE)
target_link_libraries(released_program PRIVATE tally_shared)
