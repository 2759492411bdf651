#include <atomic>
#include <bitset>
#include <unordered_set>

#include "core/checks.hpp"
#include "cpu/components.hpp"
#include "cpu/parallel.hpp"
#include "voxtide/labels.hpp"

namespace voxtide {
namespace {

using Label = std::uint32_t;

BitImage inner_regions(BitImage mask, int rank, const Context& context) {
  const Components regions(std::move(mask), rank, context);
  return regions.select(regions.holding(BitImage::border(regions.mask().extent()), context), false, context);
}

std::unordered_set<Label> labels_on_border(const Dense& labels) {
  const BitImage border = BitImage::border(labels.extent());
  std::unordered_set<Label> found;
  for (Index row = 0; row < labels.extent().rows(); ++row) {
    const auto* pixels = static_cast<const Label*>(labels.row(row));
    border.for_each_run(row, [&](Index begin, Index end) {
      for (Index x = begin; x < end; ++x) {
        if (pixels[x] != 0 && (x == begin || pixels[x] != pixels[x - 1])) found.insert(pixels[x]);
      }
    });
  }
  return found;
}

bool has_other_labels(const Dense& labels, Label label, const Context& context) {
  std::atomic<bool> found = false;
  parallel_for(context, labels.view().size(), kTaskPixels, [&](Index first, Index last) {
    const auto is_other = [&](Label value) { return value != 0 && value != label; };
    if (!found && std::any_of(labels.data<Label>() + first, labels.data<Label>() + last, is_other))
      found = true;
  });
  return found;
}

}  // namespace

Image clear_border(const ImageView& labels, const Context& context) {
  if (labels.type() == PixelType::boolean) {
    return inner_regions(mask_input("labels", labels, context), labels.rank(), context)
        .unpack(labels.shape(), context);
  }
  validate(context);
  require_spatial("labels", labels);
  const Dense source = Dense::labels("labels", labels, context);
  std::unordered_set<Label> cleared = labels_on_border(source);
  BitImage objects = BitImage::nonzero(source, context);
  if (cleared.size() == 1 && !has_other_labels(source, *cleared.begin(), context)) {
    objects = inner_regions(std::move(objects), labels.rank(), context);
    cleared.clear();
  }

  // Most labels stay, and this says so sooner than the set does.
  constexpr Label kFilterSize = 1 << 14;
  std::bitset<kFilterSize> maybe_cleared;
  for (const Label label : cleared) maybe_cleared.set(label % kFilterSize);

  Image result = Image::zeros(PixelType::uint32, labels.shape());
  parallel_rows(context, source.extent(), [&](Index row) {
    const auto* in = static_cast<const Label*>(source.row(row));
    auto* out = static_cast<Label*>(pixel_at(result, row * source.extent().nx));
    objects.for_each_run(row, [&](Index x, Index end) {
      while (x < end) {
        const Label value = in[x];
        const Label kept = maybe_cleared[value % kFilterSize] && cleared.contains(value) ? 0 : value;
        for (; x < end && in[x] == value; ++x) out[x] = kept;
      }
    });
  });
  return result;
}

}  // namespace voxtide
