# find_package(Yoke [COMPONENTS lapack fortran]) defines Yoke::yoke, and Yoke::NAME for each
# component that was built.
include("${CMAKE_CURRENT_LIST_DIR}/YokeTargets.cmake")

foreach(yoke_component IN LISTS Yoke_FIND_COMPONENTS)
    if(TARGET Yoke::${yoke_component})
        set(Yoke_${yoke_component}_FOUND TRUE)
    else()
        set(Yoke_${yoke_component}_FOUND FALSE)
        if(Yoke_FIND_REQUIRED_${yoke_component})
            set(Yoke_FOUND FALSE)
            set(Yoke_NOT_FOUND_MESSAGE "This Yoke has no component '${yoke_component}'.")
        endif()
    endif()
endforeach()
unset(yoke_component)
