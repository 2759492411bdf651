include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/voxtide)

install(TARGETS voxtide EXPORT voxtideTargets)
install(DIRECTORY include/voxtide TYPE INCLUDE)
install(EXPORT voxtideTargets NAMESPACE voxtide:: DESTINATION ${package_dir})
write_basic_package_version_file(voxtideConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/voxtideConfig.cmake ${PROJECT_BINARY_DIR}/voxtideConfigVersion.cmake DESTINATION ${package_dir})
