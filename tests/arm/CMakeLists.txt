# In a build for QEMU, repeat tests on its models of these CPUs, under the label "arm". It has no
# Kunpeng, so that is its newest CPU held to the same instructions.
set(newest max,sve=off,pauth=off)
set(armv8.0 QEMU_CPU=cortex-a72)
set(a64fx QEMU_CPU=a64fx)
set(graviton2 QEMU_CPU=neoverse-n1)
set(kunpeng920 QEMU_CPU=${newest} YOKE_ISA=neon-fp16)
set(graviton3 QEMU_CPU=${newest})

add_custom_target(arm_tests)
function(repeat_on target)
    add_dependencies(arm_tests ${target})
    string(REGEX REPLACE "^test_([a-z]+)_" "\\1." name ${target})
    foreach(cpu ${ARGN})
        add_test(NAME ${name}_${cpu} COMMAND ${target})
        set(environment ${YOKE_TEST_ENVIRONMENT} ${${cpu}} YOKE_TEST_ARM_CPU=${cpu}
                        OPENBLAS_NUM_THREADS=1)
        set_tests_properties(${name}_${cpu} PROPERTIES LABELS arm ENVIRONMENT "${environment}")
    endforeach()
endfunction()

# An emulator has no devices, and is too slow for real matrices and simulated machines.
get_directory_property(dense DIRECTORY ../dense BUILDSYSTEM_TARGETS)
foreach(target ${dense})
    get_target_property(kind ${target} TYPE)
    if(kind STREQUAL EXECUTABLE AND NOT target MATCHES "collection|device|mixes")
        repeat_on(${target} graviton3)
        # These two are slow, and nearly all in FP64, whose row is the same on both.
        if(NOT target MATCHES "direct|stack_calls")
            repeat_on(${target} armv8.0)
        endif()
    endif()
endforeach()
repeat_on(test_dense_kernels graviton2)
repeat_on(test_base_cpu graviton3)

yoke_add_test(arm rows LIBRARIES test_dense_support)
repeat_on(test_arm_rows armv8.0 a64fx graviton2 kunpeng920 graviton3)
