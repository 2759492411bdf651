# On its own, this folder builds against an installed voxtide.
cmake_minimum_required(VERSION 3.25)
project(voxtide_examples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(voxtide REQUIRED)
  enable_testing()
endif()

foreach(name count_nuclei geodesic_distance large_file own_pixels)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE voxtide::voxtide)
  add_test(NAME example_${name} COMMAND ${name})
endforeach()
