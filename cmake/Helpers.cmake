# yoke_add_test(PART NAME [SOURCES ...] [LIBRARIES ...] [LABELS ...])
# Builds NAME.c in the current folder as the cmocka test PART.NAME, which can call hidden
# functions. The label "threads" also runs it under ThreadSanitizer.
function(yoke_add_test part name)
    cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
    set(target test_${part}_${name})
    add_executable(${target} ${name}.c ${ARG_SOURCES})
    target_link_libraries(${target} PRIVATE yoke_objects test_support ${ARG_LIBRARIES})
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/check)
    add_test(NAME ${part}.${name} COMMAND ${target})
    set_tests_properties(${part}.${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600)
endfunction()
