add_executable(own_cpu own_cpu.c)
tally_internal_target(own_cpu)
set_target_properties(own_cpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
