#include <cmath>
#include <mutex>

#include "core/checks.hpp"
#include "core/memory.hpp"
#include "core/pixel_type.hpp"
#include "cpu/parallel.hpp"
#include "cpu/values.hpp"
#include "voxtide/threshold.hpp"

namespace voxtide {
namespace {

constexpr Index kMostBins = Index{1} << 20;
constexpr Index kFloatBins = 256;

// Neighbouring pixels often share a bin, and would wait for each other's increments, so they take turns among
// tables.
class Tally {
 public:
  explicit Tally(Index bins)
      : bins_(bins),
        stride_(bins <= 8192 ? bins + 16 : 0),
        counts_(bins + (kTables - 1) * stride_, Fill::zeros) {}

  template <class T>
  void add(const T* values, Index count, Index least) {
    std::uint32_t* counts = counts_.data();
    const Index stride = stride_;
    Index i = 0;
    for (; i + kTables <= count; i += kTables) {
      for (Index table = 0; table < kTables; ++table) ++counts[table * stride - least + values[i + table]];
    }
    for (; i < count; ++i) ++counts[values[i] - least];
  }

  void add_to(std::vector<Index>& total) const {
    for (Index table = 0; table < (stride_ == 0 ? 1 : kTables); ++table) {
      for (Index bin = 0; bin < bins_; ++bin) total[bin] += counts_[table * stride_ + bin];
    }
  }

 private:
  static constexpr Index kTables = 8;
  Index bins_;
  Index stride_;
  Buffer<std::uint32_t> counts_;
};

void tally_binned(const Dense& image, Index first, Index last, const ValueRange& range, Index bins,
                  Tally& tally) {
  constexpr Index kBlock = 1024;
  double values[kBlock];
  std::int32_t indices[kBlock];
  // Halving first keeps the span of extreme doubles finite.
  const double half_span = range.high / 2 - range.low / 2;
  const double scale = half_span > 0 ? static_cast<double>(bins) / half_span : 0;
  const auto last_bin = static_cast<double>(bins - 1);
  for (Index start = first; start < last; start += kBlock) {
    const Index count = std::min(kBlock, last - start);
    read_pixels(image.type(), image.at(start), count, values);
    for (Index i = 0; i < count; ++i)
      indices[i] = static_cast<std::int32_t>(std::min(last_bin, (values[i] / 2 - range.low / 2) * scale));
    tally.add(indices, count, 0);
  }
}

}  // namespace

Histogram histogram(const ImageView& image, const HistogramOptions& options, const Context& context) {
  validate(context);
  require_grey_type("image", image.type());
  if (options.bins && (*options.bins < 1 || *options.bins > kMostBins))
    reject("bins must be 1 to {}, not {}", kMostBins, *options.bins);
  if (image.size() == 0) return {};
  const Dense source(image, context.part(0, 0));
  const ValueRange range = finite_range("image", source, context);
  const double span = range.high - range.low;
  const bool by_value = !options.bins && !is_float(image.type()) && span < kMostBins;
  const Index bins = by_value ? static_cast<Index>(span) + 1
                              : options.bins.value_or(is_float(image.type()) ? kFloatBins : kMostBins);

  Histogram result{std::vector<Index>(bins), std::vector<double>(bins)};
  const double width = range.high / static_cast<double>(bins) - range.low / static_cast<double>(bins);
  for (Index bin = 0; bin < bins; ++bin) {
    result.values[bin] =
        range.low + (by_value ? static_cast<double>(bin) : (static_cast<double>(bin) + 0.5) * width);
  }
  std::mutex mutex;
  parallel_for(context, image.size(), std::max(4 * kTaskPixels, 32 * bins), [&](Index first, Index last) {
    Tally tally(bins);
    if (by_value && image.type() != PixelType::boolean) {
      visit_grey(image.type(), [&]<class T>(T) {
        if constexpr (std::is_integral_v<T>)
          tally.add(source.data<T>() + first, last - first, static_cast<Index>(range.low));
      });
    } else {
      tally_binned(source, first, last, range, bins, tally);
    }
    const std::lock_guard lock(mutex);
    tally.add_to(result.counts);
  });
  return result;
}

}  // namespace voxtide
