include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/voxtide)

install(TARGETS voxtide EXPORT voxtideTargets)
if(VOXTIDE_CLI)
  install(TARGETS voxtide_cli)
endif()
install(DIRECTORY include/voxtide TYPE INCLUDE)
install(EXPORT voxtideTargets NAMESPACE voxtide:: DESTINATION ${package_dir})
write_basic_package_version_file(voxtideConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/voxtideConfig.cmake ${PROJECT_BINARY_DIR}/voxtideConfigVersion.cmake DESTINATION ${package_dir})

# The examples, built as a user would against what is installed.
if(VOXTIDE_TESTS AND NOT CMAKE_CROSSCOMPILING AND NOT VOXTIDE_SANITIZE)
  set(trial ${PROJECT_BINARY_DIR}/installed)
  add_test(NAME uninstall COMMAND ${CMAKE_COMMAND} -E rm -rf ${trial})
  # With a component, the manifest of a real installation is left alone.
  add_test(NAME install COMMAND ${CMAKE_COMMAND} --install . --prefix ${trial} --component Unspecified)
  add_test(NAME installed_package
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/examples ${trial}/examples
            --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_PREFIX_PATH=${trial}
            -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} --test-command ${CMAKE_CTEST_COMMAND} --no-tests=error)
  set_tests_properties(uninstall install PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(install PROPERTIES DEPENDS uninstall)
  set_tests_properties(installed_package PROPERTIES FIXTURES_REQUIRED installed)
endif()
