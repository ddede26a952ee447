cmake_minimum_required(VERSION 3.20)
project(tracefold VERSION 0.1.0 LANGUAGES C)

option(TRACEFOLD_TESTS "Build the tests and benchmarks, which need cmocka and libipt" OFF)
option(TRACEFOLD_WERROR "Treat warnings as errors" OFF)
set(TRACEFOLD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    $<$<BOOL:${TRACEFOLD_WERROR}>:-Werror>)
if(TRACEFOLD_SANITIZE)
  add_compile_options(-fsanitize=${TRACEFOLD_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TRACEFOLD_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET libelf libdw json-c zlib libzstd)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(libtracefold STATIC ${library_sources})
set_target_properties(libtracefold PROPERTIES OUTPUT_NAME tracefold)
target_include_directories(libtracefold PUBLIC include PRIVATE src)
target_compile_definitions(libtracefold PRIVATE TRF_VERSION="${PROJECT_VERSION}")
target_link_libraries(libtracefold
  PRIVATE PkgConfig::PACKAGES ${ZYDIS_LIBRARY} ${IBERTY_LIBRARY} Threads::Threads m)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tracefold ${command_sources})
add_subdirectory(recorder)
target_link_libraries(tracefold PRIVATE libtracefold recorder)

if(TRACEFOLD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
