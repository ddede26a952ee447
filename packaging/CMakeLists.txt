# What is installed, and the .deb. Every path is relative, so the prefix may be chosen late.
include(CMakePackageConfigHelpers)

install(TARGETS tracefold)
install(TARGETS libtracefold libtracefold_shared EXPORT tracefold
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../include/tracefold TYPE INCLUDE)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tracefold)
install(EXPORT tracefold NAMESPACE tracefold:: FILE tracefoldConfig.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(tracefoldConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tracefoldConfigVersion.cmake DESTINATION ${cmake_folder})

file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
list(JOIN dependency_names " -l" private_libraries)
configure_file(tracefold.pc.in tracefold.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tracefold.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Man pages and completions come from the tables that the command parses its options with.
add_executable(write_manual write_manual.c)
target_link_libraries(write_manual PRIVATE commands)
set(written ${CMAKE_CURRENT_BINARY_DIR}/written)
add_custom_command(OUTPUT ${written}/tracefold.1 DEPENDS write_manual
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${written}
                   COMMAND write_manual ${written})
add_custom_target(manual ALL DEPENDS ${written}/tracefold.1)
install(DIRECTORY ${written}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN *.1)
install(FILES ${written}/tracefold DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
  install(FILES ${written}/_tracefold DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
else()
  install(FILES ${written}/_tracefold DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()

install(FILES ../README.md ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tracefold developers")
set(CPACK_PACKAGE_DESCRIPTION "Decodes Intel Processor Trace into a seekable history of instructions,
merges LLVM XRay profiles, and shows the critical call chains of any trace
or sampled profile. It has a command, a C library and a Python package.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/triggers)
# `view` loads this one when it starts, so dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libmicrohttpd12t64 | libmicrohttpd12 (>= 0.9.71)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "linux-perf, gdb (>= 13)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3 (>= 3.10), libdebuginfod1, xdg-utils")
include(CPack)
