find_library(PFM_LIBRARY pfm REQUIRED)
tally_unit_test(libpfm4_test libpfm4_test.c)
target_link_libraries(libpfm4_test PRIVATE ${PFM_LIBRARY})
set_tests_properties(libpfm4_test PROPERTIES SKIP_RETURN_CODE 77)
