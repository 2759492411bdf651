#include <atomic>
#include <bit>
#include <utility>

#include "cpu/parallel.hpp"
#include "ops/clear_border/steps.hpp"

namespace voxtide::clearing {

bool has_other_labels(OnCpu, const Dense& labels, Label label, const Context& context) {
  std::atomic<bool> found = false;
  parallel_for(context, labels.view().size(), kTaskPixels, [&](Index first, Index last) {
    const auto is_other = [&](Label value) { return value != 0 && value != label; };
    if (!found && std::any_of(labels.data<Label>() + first, labels.data<Label>() + last, is_other))
      found = true;
  });
  return found;
}

std::vector<Label> border_values(OnCpu, const Dense& labels) {
  const Extent& extent = labels.extent();
  std::vector<Label> found;
  std::array<Label, 1024> recent{};
  const auto note = [&](Label label) {
    if (label != 0 && std::exchange(recent[label % recent.size()], label) != label) found.push_back(label);
  };
  const Label* row = labels.data<Label>();
  for (Index index = 0; index < extent.rows() && extent.nx > 0; ++index, row += extent.nx) {
    if (extent.is_border_row(index)) {
      std::for_each_n(row, extent.nx, note);
    } else if (extent.row_ends_are_border()) {
      note(row[0]);
      note(row[extent.nx - 1]);
    }
  }
  return found;
}

Image without(OnCpu, const Dense& labels, const std::vector<Label>& cleared, const Context& context) {
  // A bit for each label, unless they are so sparse that several must share one.
  const Label greatest = cleared.empty() ? 0 : cleared.back();
  const auto bits = static_cast<Label>(
      std::bit_ceil<std::uint64_t>(std::min<Index>(greatest, labels.view().size()) + 1) - 1);
  std::vector<bool> maybe_cleared(std::size_t{bits} + 1);
  for (const Label label : cleared) maybe_cleared[label & bits] = true;
  const auto is_cleared = [&](Label label) {
    return label <= greatest && maybe_cleared[label & bits] &&
           (greatest <= bits || std::ranges::binary_search(cleared, label));
  };

  constexpr Index kPiece = 4096;
  Image result = Image::zeros(PixelType::uint32, labels.shape());
  parallel_for(context, result.size(), kTaskPixels, [&](Index first, Index last) {
    BitImage objects({1, 1, kPiece});
    for (Index start = first; start < last; start += kPiece) {
      const Label* in = labels.data<Label>() + start;
      auto* out = static_cast<Label*>(pixel_at(result, start));
      std::fill_n(objects.row(0), objects.words(), 0);
      bit_kernels().pack_nonzero(PixelType::uint32, in, std::min(kPiece, last - start), objects.row(0));
      objects.for_each_run(0, [&](Index x, Index end) {
        while (x < end) {
          const Label value = in[x];
          const Label kept = is_cleared(value) ? 0 : value;
          for (; x < end && in[x] == value; ++x) out[x] = kept;
        }
      });
    }
  });
  return result;
}

Image painted(const BitImage& mask, Label label, const Shape& shape, const Context& context) {
  Image result = Image::zeros(PixelType::uint32, shape);
  parallel_rows(context, mask.extent(), [&](Index row) {
    auto* out = static_cast<Label*>(pixel_at(result, row * mask.extent().nx));
    mask.for_each_run(row, [&](Index begin, Index end) { std::fill(out + begin, out + end, label); });
  });
  return result;
}

}  // namespace voxtide::clearing
