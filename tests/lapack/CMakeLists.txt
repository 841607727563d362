yoke_add_test(lapack threads LIBRARIES test_dense_support yoke_lapack LABELS threads)
if(YOKE_SANITIZE)
    return() # the rest load the library into programs that have no sanitizer
endif()

foreach(name handlers wide_lapack)
    add_library(test_${name} MODULE ${name}.c)
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(test_${name} PROPERTIES
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/check)
endforeach()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(environment
    YOKE_LAPACK_LIBRARY=$<TARGET_FILE:yoke_lapack>
    YOKE_LAPACK64_LIBRARY=$<TARGET_FILE:yoke_lapack64>
    YOKE_LAPACK_HANDLERS=$<TARGET_FILE:test_handlers>
    YOKE_WIDE_LAPACK=$<TARGET_FILE:test_wide_lapack>
    YOKE_COMMAND=$<TARGET_FILE:yoke_command>
    OPENBLAS_NUM_THREADS=1 COLUMNS=300 ${YOKE_TEST_ENVIRONMENT})
foreach(name contract process)
    add_test(NAME lapack.${name} COMMAND Python3::Interpreter -B -m pytest --verbose
                                         ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(lapack.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endforeach()
