# What cmake --install adds to the targets: headers, the files for find_package(), documents and a
# module file. Layout.cmake installs the targets.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/yoke TYPE INCLUDE COMPONENT development)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Yoke)
install(EXPORT YokeTargets NAMESPACE Yoke:: DESTINATION ${config_folder} COMPONENT development)
# A later version takes the same source, whatever the library's name.
write_basic_package_version_file(YokeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/YokeConfig.cmake ${PROJECT_BINARY_DIR}/YokeConfigVersion.cmake
        DESTINATION ${config_folder} COMPONENT development)

install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT documentation)
install(DIRECTORY docs examples TYPE DOC COMPONENT documentation
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)

set(module_folder ${CMAKE_INSTALL_DATAROOTDIR}/modulefiles/yoke)
yoke_relative_path(module_to_prefix ${module_folder} .)
configure_file(cmake/modulefile.in modulefile @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/modulefile DESTINATION ${module_folder}
        RENAME ${PROJECT_VERSION} COMPONENT environment)
