# A project of its own, since its tests need no build but the packages that scripts/package made.
cmake_minimum_required(VERSION 3.21)
project(YokePackageTests NONE)
enable_testing()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
# The longest come first.
foreach(name pip builds deb shells tarball)
    add_test(NAME packages.${name} COMMAND Python3::Interpreter -B -m pytest --verbose
                                           --tb=short ${PROJECT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(packages.${name} PROPERTIES TIMEOUT 900
                         ENVIRONMENT "YOKE_DIST=${PROJECT_BINARY_DIR}/dist;COLUMNS=300")
endforeach()
