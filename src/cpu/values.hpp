#pragma once

#include <string_view>

#include "cpu/dense.hpp"
#include "cpu/order.hpp"

namespace voxtide {

struct ValueRange {
  double low;
  double high;
  bool has_nan;
};

/// Takes the strongest of some sources, pixel by pixel. `out` may be one of them, or lie before them in one
/// buffer.
using Strongest = void (*)(const void* const* sources, Index count, void* out);

/// Vector kernels on `count` consecutive pixels of any grey type.
struct ValueKernels {
  ValueRange (*range)(PixelType, const void* pixels, Index count);
  /// out = pixels - offset. A nonzero offset is taken off before rounding to float.
  void (*to_float)(PixelType, const void* pixels, Index count, double offset, float* out);
  void (*to_double)(PixelType, const void* pixels, Index count, double offset, double* out);
  /// Integers are rounded half up, and clamped.
  void (*from_float)(const float* values, Index count, PixelType, void* out);
  void (*from_double)(const double* values, Index count, PixelType, void* out);
  /// For 2 to 4 sources.
  Strongest (*strongest_of)(PixelType, Polarity, Index sources);
};
const ValueKernels& value_kernels();

inline void read_pixels(PixelType type, const void* pixels, Index count, float* out, double offset = 0) {
  value_kernels().to_float(type, pixels, count, offset, out);
}
inline void read_pixels(PixelType type, const void* pixels, Index count, double* out, double offset = 0) {
  value_kernels().to_double(type, pixels, count, offset, out);
}
inline void write_pixels(const float* values, Index count, PixelType type, void* out) {
  value_kernels().from_float(values, count, type, out);
}
inline void write_pixels(const double* values, Index count, PixelType type, void* out) {
  value_kernels().from_double(values, count, type, out);
}

inline void strongest_of(PixelType type, Polarity polarity, const void* a, const void* b, Index count,
                         void* out) {
  const std::array<const void*, 2> sources{a, b};
  value_kernels().strongest_of(type, polarity, 2)(sources.data(), count, out);
}

/// Sets `count` pixels to the value that loses against every other.
void fill_weakest(PixelType type, Polarity polarity, void* out, Index count);

/// Whether float32 holds every value of the type.
inline bool fits_float(PixelType type) { return size_of(type) < 4 || type == PixelType::float32; }

/// The least and greatest value. Throws InvalidArgument, naming the image, on NaN or infinity.
ValueRange finite_range(std::string_view name, const Dense& image, const Context& context);

/// As `finite_range`, for arithmetic in float32, which must not overflow.
ValueRange moderate_range(std::string_view name, const Dense& image, const Context& context);

/// The least and greatest value. Throws InvalidArgument, naming the image, on NaN.
ValueRange value_range(std::string_view name, const Dense& image, const Context& context);

/// Throws InvalidArgument, naming the image, on NaN.
void require_no_nan(std::string_view name, const Dense& image, const Context& context);

/// The checked input of an operation on grey values: of a usable rank and type, dense, free of NaN, and with
/// booleans as 0 and 1.
Dense grey_input(std::string_view name, const ImageView& image, const Context& context);

}  // namespace voxtide
