# The recorder, which the command links, and the plug-in that QEMU loads.
set(plugin_folder ${CMAKE_INSTALL_LIBDIR}/tracefold)
cmake_path(ABSOLUTE_PATH plugin_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE plugin_from_command)
cmake_path(RELATIVE_PATH plugin_from_command BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})

file(GLOB recorder_sources CONFIGURE_DEPENDS *.c)
add_library(recorder STATIC ${recorder_sources})
target_include_directories(recorder PUBLIC . PRIVATE ../src)
target_compile_definitions(recorder PRIVATE PLUGIN_FROM_COMMAND="${plugin_from_command}")
target_link_libraries(recorder PRIVATE libtracefold PkgConfig::PACKAGES Threads::Threads)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  file(GLOB plugin_sources CONFIGURE_DEPENDS plugin/*.c)
  add_library(tracefold-qemu MODULE ${plugin_sources} launch.c
              ../src/base/map.c ../src/base/pages.c ../src/base/vector.c
              ../src/code/x86.c ../src/code/x86_encoding.c ../src/code/x86_flow.c)
  target_include_directories(tracefold-qemu PRIVATE . ../src ../include)
  target_link_libraries(tracefold-qemu PRIVATE ${ZYDIS_LIBRARY} Threads::Threads)
  set_target_properties(tracefold-qemu PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  # QEMU has no sanitizer's runtime.
  foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options EXCLUDE REGEX sanitize)
    set_target_properties(tracefold-qemu PROPERTIES ${property} "${options}")
  endforeach()
  # The host mispredicts one indirect jump more often than a few conditional ones.
  target_compile_options(tracefold-qemu PRIVATE -fno-jump-tables)
  add_dependencies(recorder tracefold-qemu)
  install(TARGETS tracefold-qemu LIBRARY DESTINATION ${plugin_folder})
endif()
