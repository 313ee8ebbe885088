# run.sh links the objects for PAPI itself, once it has found that library.
add_executable(library_cost_tally cost.c with_tally.c)
target_link_libraries(library_cost_tally PRIVATE tally_shared)
add_executable(library_cost_kernel cost.c with_kernel.c)
add_library(library_cost_papi OBJECT with_papi.c)
foreach(target library_cost_tally library_cost_kernel library_cost_papi)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
endforeach()
