# CPack runs this once for each kind of package, when the files are staged and stripped.
set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(programs ${prefix}/${CPACK_YOKE_BINDIR})
set(libraries ${prefix}/${CPACK_YOKE_LIBDIR})
set(data ${prefix}/${CPACK_YOKE_DATAROOTDIR})
set(documents ${prefix}/${CPACK_YOKE_DOCDIR})

function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE output
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(output "${output}" PARENT_SCOPE)
endfunction()

# The files that match, without the links to them.
function(list_files variable)
    file(GLOB files ${ARGN})
    foreach(file ${files})
        if(IS_SYMLINK ${file})
            list(REMOVE_ITEM files ${file})
        endif()
    endforeach()
    set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Code from another project travels with the notice of the Debian package that it came from.
function(copy_notice library)
    get_filename_component(library ${library} REALPATH)
    string(REGEX REPLACE "^/usr/" "*/" pattern ${library})
    execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" owner "${owner}")
    if(owner AND EXISTS /usr/share/doc/${owner}/copyright)
        configure_file(/usr/share/doc/${owner}/copyright ${documents}/notices/${owner} COPYONLY)
    else()
        message(WARNING "The package holds code from ${library}, but no notice of its licence")
    endif()
endfunction()

if(CPACK_YOKE_OPENBLAS)
    copy_notice(${CPACK_YOKE_OPENBLAS})
endif()
if(CPACK_GENERATOR STREQUAL "DEB")
    include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)
else()
    include(${CMAKE_CURRENT_LIST_DIR}/Tarball.cmake)
endif()
# Whatever the packer's umask.
run(chmod -R u+w,go=u,go-w ${CPACK_TEMPORARY_DIRECTORY})
