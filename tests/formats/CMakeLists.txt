foreach(name decimal hpl_input market npy table)
    yoke_add_test(formats ${name} SOURCES cases.c)
endforeach()
yoke_add_test(formats files SOURCES cases.c LABELS threads)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/check)

add_executable(test_formats_convert convert.c)
target_link_libraries(test_formats_convert PRIVATE yoke)
find_package(Python3 COMPONENTS Interpreter)
if(Python3_EXECUTABLE)
    add_test(NAME formats.scipy
             COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/against_scipy.py
                     $<TARGET_FILE:test_formats_convert> ${PROJECT_SOURCE_DIR}/../shared/data)
    set_tests_properties(formats.scipy PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()

if(YOKE_FUZZ)
    foreach(name decimal gzip hpl_input market npy table)
        set(target fuzz_formats_${name})
        add_executable(${target} fuzz_${name}.c fuzzing.c)
        target_link_libraries(${target} PRIVATE yoke_objects)
        target_link_options(${target} PRIVATE -fsanitize=fuzzer LINKER:--wrap=yoke_memory_available)
        # The first folder collects what the fuzzer finds; the second is only read.
        set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
        file(MAKE_DIRECTORY ${corpus})
        add_test(NAME formats.fuzz_${name}
                 COMMAND ${target} -seed=1 -runs=10000 -max_len=512 ${corpus}
                         ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
        set_tests_properties(formats.fuzz_${name} PROPERTIES LABELS fuzz TIMEOUT 600)
    endforeach()
endif()
