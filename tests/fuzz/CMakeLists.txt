add_library(fuzz_support OBJECT surroundings.c target.c views.c)
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR}/src ..)
target_link_libraries(fuzz_support PUBLIC libtracefold)
foreach(name malloc calloc aligned_alloc realloc reallocarray strdup strndup asprintf vasprintf mmap munmap)
  target_link_options(fuzz_support INTERFACE LINKER:--wrap=${name})
endforeach()

if(TRACEFOLD_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzzer.c)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT fuzzer.c) # So that it is compiled and linted all the same.
endif()
target_link_libraries(fuzzer PRIVATE fuzz_support)

add_executable(faults faults.c)
target_link_libraries(faults PRIVATE fuzz_support)

set(folder ${CMAKE_CURRENT_BINARY_DIR}/targets)
add_test(NAME faults/seeds COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${folder})
set_tests_properties(faults/seeds PROPERTIES FIXTURES_SETUP seeds ENVIRONMENT TRACEFOLD=$<TARGET_FILE:tracefold>)

file(STRINGS target.c rows REGEX "^\t{\"")
foreach(row ${rows})
  string(REGEX MATCH "[a-z][-a-z]*" name "${row}")
  add_test(NAME faults/${name} COMMAND faults ${folder} ${CMAKE_CURRENT_SOURCE_DIR}/kept ${name})
  set_tests_properties(faults/${name} PROPERTIES FIXTURES_REQUIRED seeds)
endforeach()
