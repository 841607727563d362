find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_EXECUTABLE)
    set(Python3_EXECUTABLE python3)
endif()
add_executable(bench_formats_files files.c)
target_link_libraries(bench_formats_files PRIVATE bench_harness yoke_objects)
target_compile_definitions(bench_formats_files PRIVATE PYTHON="${Python3_EXECUTABLE}"
                           PEER_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/peer.py")
