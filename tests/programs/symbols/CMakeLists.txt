# Binaries that test_symbols and test_source read. They are never run, and are built by fixed
# commands so that the project's compiler and sanitizer flags do not change them.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(fixtures)

function(fixture name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FROM;RUN")
  add_custom_command(OUTPUT ${name} COMMAND ${arg_RUN} DEPENDS ${arg_FROM} VERBATIM)
  set(fixtures ${fixtures} ${name} PARENT_SCOPE)
endfunction()

macro(program name compiler sources)
  fixture(${name} FROM ${sources} RUN ${compiler} ${ARGN} ${sources} -o ${name})
endmacro()

macro(copy name original)
  fixture(${name} FROM ${original} RUN objcopy ${ARGN} ${original} ${name})
endmacro()

program(layout gcc "${here}/layout.s;${here}/layout_other.s" -nostdlib -static)
program(layout.o gcc ${here}/layout.s -c)

set(library -O1 -fPIC -shared -nostdlib)
program(stubs gcc ${here}/stubs.c ${library})
program(stubs-ibt gcc ${here}/stubs.c ${library} -fcf-protection -Wl,-z,ibtplt)
program(stubs-i386 gcc ${here}/stubs.c ${library} -m32)
program(stubs-i386-ibt gcc ${here}/stubs.c ${library} -m32 -fcf-protection -Wl,-z,ibtplt)
program(stubs-static gcc ${here}/stubs.c -O1 -static -nostdlib -DSTATIC -Wl,-e,caller)
program(stubs-i386-static gcc ${here}/stubs.c -O1 -m32 -fno-pie -static -nostdlib -DSTATIC
        -Wl,-e,caller)

program(shapes g++ ${here}/shapes.cpp -O2 -gdwarf-5 -Wl,--build-id)
program(shapes-dwarf4 g++ ${here}/shapes.cpp -O2 -gdwarf-4 -Wl,--build-id=none)
copy(shapes-compressed shapes --compress-debug-sections=zlib)
copy(shapes-no-aranges shapes --remove-section=.debug_aranges)
copy(shapes-stripped shapes --strip-all)
foreach(name shapes shapes-dwarf4)
  copy(${name}.debug ${name} --only-keep-debug)
  fixture(${name}-linked FROM ${name}.debug
          RUN objcopy --strip-all --add-gnu-debuglink=${name}.debug ${name} ${name}-linked)
endforeach()

add_custom_target(symbol_fixtures ALL DEPENDS ${fixtures})
