# A user's project. It takes Yoke from the folder SOURCE if that is set, or else finds it installed.
cmake_minimum_required(VERSION 3.18)
project(Consumer C)

if(SOURCE)
    include(FetchContent)
    FetchContent_Declare(Yoke SOURCE_DIR ${SOURCE})
    FetchContent_MakeAvailable(Yoke)
else()
    find_package(Yoke ${VERSION} REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(solve ../../../examples/solve.c)
target_link_libraries(solve PRIVATE Yoke::yoke m)
