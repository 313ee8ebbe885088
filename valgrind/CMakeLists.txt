# The Valgrind tool behind --sim. Valgrind's core is linked in, so only the build needs it.
# For another Valgrind, put its lib/pkgconfig in PKG_CONFIG_PATH or its prefix in CMAKE_PREFIX_PATH.
option(TALLY_SIMULATOR "Build the simulator behind --sim, if Valgrind is installed" ON)
if(NOT TALLY_SIMULATOR OR TALLY_GUEST)
  return()
endif()
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(VALGRIND QUIET valgrind>=3.19)
endif()
if(VALGRIND_FOUND)
  pkg_get_variable(platform valgrind platform)
  pkg_get_variable(load_address valgrind valt_load_address)
  find_library(VALGRIND_CORE coregrind-${platform} HINTS ${VALGRIND_LIBRARY_DIRS} NO_CACHE)
endif()
if(NOT VALGRIND_CORE OR NOT platform STREQUAL amd64-linux OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  message(STATUS "Building without --sim, which needs x86-64 and Valgrind 3.19 or later with its libraries")
  return()
endif()

# The tool has no C library, so the flags that packagers and sanitizers add cannot apply.
set(CMAKE_C_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tally-sim ${sources} ${PROJECT_SOURCE_DIR}/src/base/statistics.c)
tally_source_target(tally-sim)
set_target_properties(tally-sim PROPERTIES C_EXTENSIONS ON POSITION_INDEPENDENT_CODE OFF
  INTERPROCEDURAL_OPTIMIZATION OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tally)
target_include_directories(tally-sim SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIRS})
target_compile_definitions(tally-sim PRIVATE
  VGA_amd64=1 VGO_linux=1 VGP_amd64_linux=1 VGPV_amd64_linux_vanilla=1)
target_compile_options(tally-sim PRIVATE
  -O2 -ffreestanding -fno-pie -fno-stack-protector -fno-strict-aliasing)

# core.c says what each of these replaces.
set(wrapped vgPlain_getenv vgPlain_di_notify_mmap vgPlain_mkstemp vgPlain_unlink
  vgPlain_make_coredump sanityCheckIRSB disInstr_AMD64)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(tally-sim PRIVATE -static -nostdlib LINKER:-u,_start
  LINKER:-Ttext-segment=${load_address} ${wrapped})
target_link_directories(tally-sim PRIVATE ${VALGRIND_LIBRARY_DIRS})
target_link_libraries(tally-sim PRIVATE ${VALGRIND_LIBRARIES} gcc-sup-${platform})
add_dependencies(tally tally-sim)
install(TARGETS tally-sim DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tally)
install(FILES COPYING TYPE DOC RENAME COPYING.tally-sim)
