foreach(part formats runtime dense)
    add_subdirectory(${part})
endforeach()
