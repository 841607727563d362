# A toolchain file for 64-bit Arm Linux, with Debian's cross compiler. Tests run under QEMU, on the
# model that QEMU_CPU names. YOKE_ARM_LIBRARIES is a folder with the Arm libraries in include/ and
# lib/, and hides the machine's own.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(triplet aarch64-linux-gnu)
if(NOT CMAKE_C_COMPILER)
    set(CMAKE_C_COMPILER ${triplet}-gcc)
endif()
set(CMAKE_C_COMPILER_TARGET ${triplet}) # for clang

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES YOKE_ARM_LIBRARIES)
set(CMAKE_FIND_ROOT_PATH ${YOKE_ARM_LIBRARIES})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} ${YOKE_ARM_LIBRARIES}/lib/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,\"${YOKE_ARM_LIBRARIES}/lib\"")

set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/${triplet}
                                  -E LD_LIBRARY_PATH=${YOKE_ARM_LIBRARIES}/lib:/usr/${triplet}/lib)
