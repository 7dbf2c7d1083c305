# Adds every .cpp file in and below the folders to a target, so that a new file needs no line in the build. Files
# whose paths match ONLY or EXCEPT are taken or left out.
function(target_folders target)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "ONLY;EXCEPT" "")
  list(TRANSFORM the_UNPARSED_ARGUMENTS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources INCLUDE REGEX "${the_ONLY}.*")
  if(the_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${the_EXCEPT})
  endif()
  target_sources(${target} PRIVATE ${sources})
endfunction()

# For code that does not run for each frame. It compiles in less than half the time of -O2.
set(lightly_optimised -Og)
# For code that runs for each frame. In a unity build, g++ uses up its allowance for inlining before it reaches the
# parsers' smallest functions. And reading as one vector what was just written as two words stalls the processor.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT V2XAUTH_SANITIZE)
  set(tuned_for_frames --param=inline-unit-growth=200 --param=max-inline-insns-single=200
                       --param=max-inline-insns-auto=30 -fno-tree-slp-vectorize)
endif()
# The linker keeps the first copy of a template that it meets, so the fully optimised code must come first.
set(core_first LINKER:--whole-archive,$<TARGET_FILE:v2xauth_core>,--no-whole-archive)
