foreach(name walk_cursor stream_calls merge_profiles)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE libtracefold_shared)
endforeach()
