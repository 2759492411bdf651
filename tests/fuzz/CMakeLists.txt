# A project of its own, which `run` builds with clang: only the parsers are instrumented, and the rest comes
# from the ordinary library.
cmake_minimum_required(VERSION 3.25)
project(voxtide_fuzz CXX)
set(CMAKE_CXX_STANDARD 20)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/Dependencies.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/io/*.cpp)
list(FILTER sources EXCLUDE REGEX "write|encode|sink|open_image|openslide|npz")
list(APPEND sources parsers.cpp target.cpp)
foreach(source jobs/batch/recipe jobs/fuzzy/seed_file jobs/tomo/geometry_file)
  list(APPEND sources ${root}/src/${source}.cpp)
endforeach()
add_executable(voxtide_fuzz ${sources})
target_include_directories(voxtide_fuzz PRIVATE ${root}/include ${root}/src ${root}/tests)
target_include_directories(voxtide_fuzz SYSTEM PRIVATE ${NIfTI_HEADER_DIR} ${GDCM_HEADER_DIR})
target_compile_definitions(voxtide_fuzz PRIVATE VOXTIDE_VERSION="" _GLIBCXX_ASSERTIONS)
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(voxtide_fuzz PRIVATE ${sanitize} -O1 -gline-tables-only)
target_link_options(voxtide_fuzz PRIVATE ${sanitize})
target_link_libraries(voxtide_fuzz PRIVATE
  ${root}/build/release/libvoxtide.a TBB::tbb hwy::hwy
  fmt::fmt TIFF::TIFF PNG::PNG JPEG::JPEG ZLIB::ZLIB pugixml::pugixml tomlplusplus::tomlplusplus
  nlohmann_json::nlohmann_json ${ISAL_LIBRARY} ${gdcmDSED_LIBRARY} ${gdcmCommon_LIBRARY} ${CMAKE_DL_LIBS})
