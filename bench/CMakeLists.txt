find_library(IPT_LIBRARY ipt REQUIRED)

file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE libtracefold ${IPT_LIBRARY})
endforeach()
