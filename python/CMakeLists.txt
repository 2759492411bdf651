execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_STATIC NOSTRIP NB_SUPPRESS_WARNINGS ${binding_sources})
target_link_libraries(_core PRIVATE voxtide)
target_compile_options(nanobind-static PRIVATE -w)

if(NOT SKBUILD)
  # For the bundle: one extension for every Python from 3.10 up, which then needs the package nanobind-backend.
  nanobind_add_module(_core_any BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS ${binding_sources})
  target_link_libraries(_core_any PRIVATE voxtide)
  set_target_properties(_core_any PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY any EXCLUDE_FROM_ALL ON
                                             EXPORT_COMPILE_COMMANDS OFF)

  # Makes the build folder importable.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY voxtide)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/voxtide)
  file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} voxtide/*.py)
  foreach(name ${package_files})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  endforeach()
endif()
