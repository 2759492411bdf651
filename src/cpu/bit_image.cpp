#include "cpu/bit_image.hpp"

#include "core/pixel_type.hpp"
#include "cpu/parallel.hpp"

namespace voxtide {

BitImage BitImage::nonzero(const Dense& image, const Context& context) {
  BitImage bits(image.extent());
  const Index width = image.extent().nx;
  const auto pack = bit_kernels().pack_nonzero;
  parallel_rows(context, image.extent(),
                [&](Index row) { pack(image.type(), image.row(row), width, bits.row(row)); });
  return bits;
}

BitImage BitImage::between(const Dense& image, double lower, double upper, const Context& context) {
  BitImage bits(image.extent());
  const Index width = image.extent().nx;
  const std::pair<double, double> values = values_between(image.type(), lower, upper);
  const auto pack = bit_kernels().pack_between;
  parallel_rows(context, image.extent(), [&](Index row) {
    pack(image.type(), image.row(row), width, values.first, values.second, bits.row(row));
  });
  return bits;
}

BitImage BitImage::border(const Extent& extent) {
  BitImage bits(extent, Fill::zeros);
  for (Index row = 0; row < extent.rows() && extent.nx > 0; ++row) {
    Word* words = bits.row(row);
    if (extent.is_border_row(row)) {
      std::fill_n(words, bits.words_ - 1, ~Word{0});
      words[bits.words_ - 1] = bits.last_word_mask();
    } else if (extent.row_ends_are_border()) {
      words[0] = 1;
      words[(extent.nx - 1) / 64] |= Word{1} << ((extent.nx - 1) % 64);
    }
  }
  return bits;
}

void BitImage::invert() {
  Word* bits = bits_.data();
  const Index size = bits_.size();
  for (Index w = 0; w < size; ++w) bits[w] = ~bits[w];
  for (Index w = words_ - 1; w < size; w += words_) bits[w] &= last_word_mask();
}

void BitImage::intersect(const BitImage& other) {
  std::transform(row(0), row(extent_.rows()), other.row(0), row(0), std::bit_and<>());
}

void BitImage::unite(const BitImage& other) {
  std::transform(row(0), row(extent_.rows()), other.row(0), row(0), std::bit_or<>());
}

bool BitImage::is_full() const {
  for (Index w = 0; w < bits_.size(); ++w) {
    if (bits_[w] != (w % words_ == words_ - 1 ? last_word_mask() : ~Word{0})) return false;
  }
  return true;
}

Image BitImage::unpack(const Shape& shape, const Context& context) const {
  Image image(PixelType::boolean, shape);
  std::uint8_t* out = image.pixels<std::uint8_t>().data();
  const auto unpack_row = bit_kernels().unpack;
  parallel_rows(context, extent_,
                [&](Index index) { unpack_row(row(index), extent_.nx, out + index * extent_.nx); });
  return image;
}

}  // namespace voxtide
