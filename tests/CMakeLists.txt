pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_library(IPT_LIBRARY ipt REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_subdirectory(programs/symbols)
add_subdirectory(fuzz)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src .)
target_compile_definitions(test_support PUBLIC TRF_TEST_BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC libtracefold PkgConfig::CMOCKA ${IPT_LIBRARY})

add_executable(side_by_side side_by_side.c)
target_link_libraries(side_by_side PRIVATE libtracefold)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME unit/${name} COMMAND ${name})
  set_tests_properties(unit/${name} PROPERTIES FAIL_REGULAR_EXPRESSION "\\[ +SKIPPED +\\]")
endforeach()

file(GLOB command_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(source ${command_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME cli/${name} COMMAND Python3::Interpreter -B ../run_tests.py ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT
                       "TRACEFOLD=$<TARGET_FILE:tracefold>;TRACEFOLD_SANITIZE=${TRACEFOLD_SANITIZE}")
endforeach()

# Python has no sanitizer's runtime of its own, and never frees all of its memory.
set(environment TRACEFOLD=$<TARGET_FILE:tracefold>
                PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/cli)
if(TRACEFOLD_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment LD_PRELOAD=${runtime} ASAN_OPTIONS=detect_leaks=0)
endif()
add_test(NAME python COMMAND Python3::Interpreter -B ../run_tests.py discover
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
set_tests_properties(python PROPERTIES ENVIRONMENT "${environment}")
