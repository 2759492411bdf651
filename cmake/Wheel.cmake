# What pip installs.
install(TARGETS _core LIBRARY DESTINATION voxtide)
if(NOT VOXTIDE_WHEEL)
  install(TARGETS voxtide_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

# auditwheel bundles only what is linked, and renames it. So GDCM's decoder is linked by this empty library, which
# is opened in its place.
find_library(gdcmMSFF_LIBRARY gdcmMSFF REQUIRED)
file(CONFIGURE OUTPUT decoder.cpp CONTENT "")
add_library(voxtide_decoder MODULE ${PROJECT_BINARY_DIR}/decoder.cpp)
target_link_options(voxtide_decoder PRIVATE LINKER:--no-as-needed)
target_link_libraries(voxtide_decoder PRIVATE ${gdcmMSFF_LIBRARY})
set_property(SOURCE src/io/dicom.cpp APPEND PROPERTY COMPILE_DEFINITIONS VOXTIDE_DECODER="libvoxtide_decoder.so")
set_target_properties(_core voxtide_cli PROPERTIES INSTALL_RPATH $ORIGIN)

install(TARGETS voxtide_cli voxtide_decoder DESTINATION voxtide)
install(PROGRAMS tools/wheel/voxtide DESTINATION ${SKBUILD_SCRIPTS_DIR})
