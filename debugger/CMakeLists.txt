# The stub for gdb, with gdb's extension as a string. Editing that configures the build again.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS extension.py)
file(READ extension.py extension HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${extension}")
file(CONFIGURE OUTPUT extension_text.c CONTENT "const char debugger_extension[] = {${bytes}0};\n")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(debugger STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/extension_text.c)
target_include_directories(debugger INTERFACE .)
target_link_libraries(debugger PUBLIC libtracefold)
