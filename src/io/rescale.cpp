#include "io/rescale.hpp"

#include <algorithm>
#include <cmath>

#include "core/pixel_type.hpp"

namespace voxtide::io {

PixelType rescaled_type(PixelType stored, Index bits, std::span<const Rescale> rescales) {
  if (std::ranges::none_of(rescales, &Rescale::changes_values)) return stored;
  if (is_float(stored)) return stored;
  const double values = std::ldexp(1, static_cast<int>(bits));
  const double least = is_signed_integer(stored) ? -values / 2 : 0;
  bool is_whole = true;
  double reach = 0;
  for (const auto [slope, intercept] : rescales) {
    is_whole &= slope == std::floor(slope) && intercept == std::floor(intercept);
    for (const double end : {least * slope + intercept, (least + values - 1) * slope + intercept})
      reach = std::max({reach, end, -end - 1});
  }
  if (is_whole && reach <= INT32_MAX) return reach <= INT16_MAX ? PixelType::int16 : PixelType::int32;
  return bits <= 16 && !is_whole ? PixelType::float32 : PixelType::float64;
}

void apply(const Rescale& rescale, const ImageView& stored, PixelType type, void* out) {
  visit_any(stored.type(), [&]<class From>(From) {
    const auto* values = static_cast<const From*>(stored.data());
    const auto into = [&]<class To>(To) {
      std::transform(values, values + stored.size(), static_cast<To*>(out), [rescale](From value) {
        return static_cast<To>(static_cast<double>(value) * rescale.slope + rescale.intercept);
      });
    };
    switch (type) {
      case PixelType::int16: return into(std::int16_t{});
      case PixelType::int32: return into(std::int32_t{});
      case PixelType::float32: return into(float{});
      default: return into(double{});
    }
  });
}

}  // namespace voxtide::io
