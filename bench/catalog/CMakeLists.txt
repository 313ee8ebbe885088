add_executable(catalog_bench catalog_bench.c)
tally_internal_target(catalog_bench)
target_link_libraries(catalog_bench PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(catalog_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
