# The HTTP server of `tracefold view`. It loads libmicrohttpd when it starts, so only the header is needed here.
pkg_check_modules(HTTP REQUIRED libmicrohttpd>=0.9.71)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(server STATIC ${sources})
target_include_directories(server INTERFACE . PRIVATE ${HTTP_INCLUDE_DIRS})
target_link_libraries(server PUBLIC libtracefold PRIVATE ${CMAKE_DL_LIBS})
