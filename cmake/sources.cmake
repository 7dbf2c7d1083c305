# Adds every .cpp file in and below the folders to a target, so that a new file needs no line in the build.
function(target_folders target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  target_sources(${target} PRIVATE ${sources})
endfunction()

# For a file that only parses the command line, which is slow to compile and runs once.
function(optimise_lightly file)
  set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS -Og SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
