# The recorder, which the command links, and the runtime that it puts into recorded programs.
add_library(recorder STATIC command.c find_program.c)
target_include_directories(recorder PUBLIC . PRIVATE ../src)
target_link_libraries(recorder PRIVATE libtracefold PkgConfig::PACKAGES Threads::Threads)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(recorder PRIVATE unsupported.c)
  return()
endif()

enable_language(ASM)
file(GLOB collector_sources CONFIGURE_DEPENDS collector/*.[cS] hardware/*.c writer/*.c)
target_sources(recorder PRIVATE ${collector_sources})

# The runtime has no C library, no vector registers and no sanitizer, whatever flags the rest has.
string(REGEX REPLACE "(^| )(-fsanitize|-fprofile|--coverage|-flto|-pg|-specs)[^ ]*" "" CMAKE_C_FLAGS
       "${CMAKE_C_FLAGS}")
set(CMAKE_EXE_LINKER_FLAGS "")
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.[cS] translator/*.c)
add_executable(runtime ${runtime_sources} ../src/arch/x86/encoding.c ../src/arch/x86/flow.c)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX sanitize)
set(freestanding -O2 -fPIE -ffreestanding -fbuiltin -mgeneral-regs-only -fno-stack-protector
                 -fcf-protection=none -fno-asynchronous-unwind-tables -Wp,-U_FORTIFY_SOURCE)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/runtime/image.ld)
set_target_properties(runtime PROPERTIES COMPILE_OPTIONS "${options};${freestanding}" LINK_DEPENDS ${script}
  LINK_OPTIONS "-nostdlib;-static-pie;LINKER:-T,${script},--build-id=none,-z,norelro")
target_include_directories(runtime PRIVATE . ../src)

set(image ${CMAKE_CURRENT_BINARY_DIR}/runtime.bin)
add_custom_command(OUTPUT ${image} DEPENDS runtime
  COMMAND ${CMAKE_OBJCOPY} -O binary -j .text -j .data $<TARGET_FILE:runtime> ${image})
set_source_files_properties(collector/image.S PROPERTIES OBJECT_DEPENDS ${image}
                            COMPILE_DEFINITIONS RUNTIME_IMAGE="${image}")
