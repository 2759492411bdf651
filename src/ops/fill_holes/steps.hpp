#pragma once

#include "ops/inputs.hpp"
#include "tiles/regions.hpp"

namespace voxtide::filling {

inline void require_max_size(std::optional<Index> max_size) {
  if (max_size && *max_size < 0) reject("max_size must be at least 0, not {}", *max_size);
}

/// Where water drains. A device does all the planes of a stack at once, and the CPU one in each task.
template <class Bits>
struct Drains {
  Bits border;
  Neighbourhood neighbourhood;
};

/// The reconstruction by erosion from the border.
Image fill_grey(const Dense& image, const Drains<BitImage>& drains, const Context& context);
Image fill_grey(const Dense& image, const Drains<gpu::BitImage>& drains, const Context& context);

/// The zeros that the border reaches, if the mask is so speckled that its components are slow to find, and a
/// flood ends soon.
std::optional<BitImage> drain_quickly(const BitImage& zeros, const Drains<BitImage>& drains);

BitImage raised_pixels(OnCpu, const Dense& image, const Image& filled, const Context& context);
gpu::BitImage raised_pixels(OnGpu, const Dense& image, const Image& filled, const Context& context);

/// Gives the chosen pixels their values in `image` again.
void restore(const Dense& image, const BitImage& chosen, Image& filled, const Context& context);
void restore(const Dense& image, const gpu::BitImage& chosen, Image& filled, const Context& context);

/// For one window of an image: the values that filling starts from, and for a mask the background to keep.
Image marker_from_border(const tiles::Box& image, const tiles::Box& window, const ImageView& pixels,
                         const Context& context);
tiles::Candidates background_of(const tiles::Box& image, const tiles::Box& window, BitImage mask,
                                std::optional<Index> max_size);

}  // namespace voxtide::filling
