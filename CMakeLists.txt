cmake_minimum_required(VERSION 3.25)
project(voxtide VERSION 0.1.0 LANGUAGES NONE DESCRIPTION "Exact and fast biomedical image analysis")

option(VOXTIDE_CLI "Build the voxtide command" ON)
option(VOXTIDE_CUDA "Build the CUDA kernels if nvcc is present" ON)
option(VOXTIDE_PYTHON "Build the Python extension" OFF)
option(VOXTIDE_TESTS "Build the tests, examples and C++ benchmarks" OFF)
option(VOXTIDE_WHEEL "Lay the Python package out for auditwheel" OFF)
set(VOXTIDE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(GNUInstallDirs)

# Fused multiply-adds round differently, and would make results depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi
                    -ffp-contract=off -fno-math-errno -fno-trapping-math)
# The kernels keep vectors in arrays, which the sizeless types of SVE and RVV forbid.
set(skipped_targets "HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
if(VOXTIDE_SANITIZE)
  # These take long to instrument, and reach memory as AVX3 and AVX2 do. Threads are the same on every target.
  string(APPEND skipped_targets "|HWY_AVX3_DL|HWY_SSE4")
  if(VOXTIDE_SANITIZE STREQUAL thread)
    string(APPEND skipped_targets "|HWY_AVX3")
  endif()
  add_compile_options(-fsanitize=${VOXTIDE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${VOXTIDE_SANITIZE})
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(voxtide STATIC ${library_sources})
add_library(voxtide::voxtide ALIAS voxtide)
target_compile_features(voxtide PUBLIC cxx_std_20)
target_include_directories(voxtide
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_compile_definitions(voxtide PRIVATE
  VOXTIDE_VERSION="${PROJECT_VERSION}" HWY_WANT_AVX3_DL
  "HWY_DISABLED_TARGETS=(${skipped_targets})")
target_link_libraries(voxtide PRIVATE
  TBB::tbb hwy::hwy fmt::fmt TIFF::TIFF PNG::PNG JPEG::JPEG ZLIB::ZLIB pugixml::pugixml tomlplusplus::tomlplusplus
  nlohmann_json::nlohmann_json ${ISAL_LIBRARY} ${gdcmDSED_LIBRARY} ${gdcmCommon_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(voxtide SYSTEM PRIVATE
  ${OpenCL_HEADER_DIR} ${nanoflann_HEADER_DIR} ${NIfTI_HEADER_DIR} ${KissFFT_HEADER_DIR})
set_source_files_properties(src/io/dicom.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${GDCM_HEADER_DIR}")
include(cmake/Kernels.cmake)

set_source_files_properties(src/cpu/parallel.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)

# Only here, so that the ordinary build still finds a missing include.
if(VOXTIDE_SANITIZE)
  target_precompile_headers(voxtide PRIVATE <algorithm> <cmath> <filesystem> <functional> <map> <memory> <mutex>
                                            <numeric> <optional> <span> <string> <variant> <vector> <fmt/format.h>)
  set_source_files_properties(src/cpu/parallel.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endif()

if(VOXTIDE_CLI)
  add_subdirectory(cli)
endif()
if(VOXTIDE_PYTHON)
  add_subdirectory(python)
endif()
if(VOXTIDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()
