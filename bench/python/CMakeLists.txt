if(NOT TARGET yoke_python)
    return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(program ${CMAKE_CURRENT_BINARY_DIR}/bench_python_solve)
file(CONFIGURE OUTPUT ${program} @ONLY CONTENT [[#!/bin/sh
PYTHONPATH="@PROJECT_BINARY_DIR@/python" exec "${YOKE_BENCH_PYTHON:-@Python3_EXECUTABLE@}" -B \
    "@CMAKE_CURRENT_SOURCE_DIR@/against_numpy.py" "$@"
]])
file(COPY ${program} DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
