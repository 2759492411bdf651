add_executable(voxtide_ingredients ingredients.cpp)
set_target_properties(voxtide_ingredients PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(voxtide_ingredients PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(voxtide_ingredients PRIVATE voxtide fmt::fmt)
