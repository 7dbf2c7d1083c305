# Usage: cmake -DREPORT=FILE -P keep_report.cmake -- NVCC ARGUMENT...
# Runs nvcc with the assembler's report switched on, keeps that in FILE, and shows whatever else it says.
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  list(APPEND command "${CMAKE_ARGV${index}}")
endforeach()
execute_process(COMMAND ${command} -Xptxas=--verbose RESULT_VARIABLE status OUTPUT_VARIABLE output
                ERROR_VARIABLE output)
file(WRITE ${REPORT} "${output}")

string(REGEX REPLACE "(ptxas info| +[0-9]+ bytes stack frame)[^\n]*\n" "" complaints "${output}")
if(NOT complaints STREQUAL "")
  message(NOTICE "${complaints}")
endif()
if(NOT status EQUAL 0)
  message(FATAL_ERROR "nvcc failed: ${status}")
endif()
