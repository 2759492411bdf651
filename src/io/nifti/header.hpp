#pragma once

#include <nifti/nifti1.h>

#include <array>
#include <string_view>

// What reading and writing NIfTI share.
namespace voxtide::io::nifti {

/// In the order of PixelType.
constexpr std::array<short, 11> kTypeCodes{DT_UINT8, DT_UINT8,  DT_INT8,  DT_UINT16,  DT_INT16,  DT_UINT32,
                                           DT_INT32, DT_UINT64, DT_INT64, DT_FLOAT32, DT_FLOAT64};

/// What `dim[1]` to `dim[5]` count. The fastest axis comes first.
constexpr std::string_view kAxes = "XYZTC";

/// The unit of length in `xyzt_units`, or nothing.
inline std::string_view length_unit(int units) {
  switch (XYZT_TO_SPACE(units)) {
    case NIFTI_UNITS_METER: return "m";
    case NIFTI_UNITS_MM: return "mm";
    case NIFTI_UNITS_MICRON: return "um";
    default: return "";
  }
}

}  // namespace voxtide::io::nifti
