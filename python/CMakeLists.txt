# The package finds the library by a link beside its modules, in the build folder and once installed.
set(TRACEFOLD_PYTHON_DIR lib/python3/dist-packages CACHE STRING
    "Where the Python package goes, under the prefix")

file(GLOB modules CONFIGURE_DEPENDS tracefold/*.py tracefold/py.typed)
set(staged ${CMAKE_CURRENT_BINARY_DIR}/tracefold)
set(soname libtracefold.so.${abi_version})
file(MAKE_DIRECTORY ${staged})
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${staged}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../${soname} ${staged}/libtracefold.so SYMBOLIC)

cmake_path(ABSOLUTE_PATH TRACEFOLD_PYTHON_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE installed)
file(RELATIVE_PATH library ${installed}/tracefold ${CMAKE_INSTALL_FULL_LIBDIR}/${soname})
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/to-install)
file(CREATE_LINK ${library} ${CMAKE_CURRENT_BINARY_DIR}/to-install/libtracefold.so SYMBOLIC)
install(FILES ${modules} ${CMAKE_CURRENT_BINARY_DIR}/to-install/libtracefold.so
        DESTINATION ${TRACEFOLD_PYTHON_DIR}/tracefold)
