#include "cpu/components.hpp"

#include <atomic>
#include <limits>
#include <numeric>

#include "core/checks.hpp"
#include "cpu/parallel.hpp"

namespace voxtide {
namespace {

constexpr Index kVectorSlack = 16;

}  // namespace

Components::Components(BitImage&& mask, const Neighbourhood& neighbourhood, const Context& context)
    : mask_(std::move(mask)), first_run_(mask_.extent().rows() + 1) {
  count_runs(context.part(0, 0.1));
  component_ = Buffer<std::uint32_t>(runs() + kVectorSlack);
  join_runs(neighbourhood, context.part(0.1, 1));
  number_components();
}

Components::Components(BitImage&& mask, const Image& labels, const Context& context)
    : mask_(std::move(mask)), first_run_(mask_.extent().rows() + 1) {
  count_runs(context);
  component_ = Buffer<std::uint32_t>(runs() + kVectorSlack, Fill::zeros);
  const std::uint32_t* pixels = labels.pixels<std::uint32_t>().data();
  for (Index row = 0; row < mask_.extent().rows(); ++row, pixels += mask_.extent().nx) {
    for_each_run(row, [&](Index run, Index begin, Index) {
      count_ = std::max<Index>(count_, component_[run] = pixels[begin]);
    });
  }
}

void Components::relabel(const std::vector<std::uint32_t>& labels) {
  for (Index run = 0; run < runs(); ++run) component_[run] = labels[component_[run]];
}

void Components::count_runs(const Context& context) {
  const auto count = component_kernels().count_runs;
  parallel_rows(context, mask_.extent(), [&](Index row) {
    first_run_[row + 1] = static_cast<std::uint32_t>(count(mask_.row(row), mask_.words()));
  });
  Index total = 0;
  first_run_[0] = 0;
  for (Index row = 1; row <= mask_.extent().rows(); ++row) {
    total += first_run_[row];
    first_run_[row] = static_cast<std::uint32_t>(total);
  }
  if (total >= std::numeric_limits<std::uint32_t>::max())
    reject("mask has {} runs of pixels, and the limit is 2^32 - 2", total);
}

void Components::join_runs(const Neighbourhood& neighbourhood, const Context& context) {
  const Extent& extent = mask_.extent();
  const auto join = component_kernels().join;
  // Joins `row` to those of its earlier neighbours that lie in [first, last).
  const auto join_row = [&](Index row, Index first, Index last) {
    if (first_run_[row] == first_run_[row + 1]) return;
    for (const RowStep& step : neighbourhood.earlier_rows()) {
      const Index other = row_beside(extent, row, step.dz, step.dy);
      if (other < first || other >= last || first_run_[other] == first_run_[other + 1]) continue;
      join({mask_.row(other), first_run_[other]}, {mask_.row(row), first_run_[row]}, mask_.words(), step.wide,
           component_.data());
    }
  };

  // The seams between strips are joined serially, so a strip is many times as thick as a seam.
  const Index seam = extent.nz > 1 ? extent.ny + 1 : 1;
  const Index strip = std::max(rows_per_task(extent.nx), 16 * seam);
  parallel_for(context, extent.rows(), strip, [&](Index first, Index last) {
    std::iota(&component_[first_run_[first]], &component_[first_run_[last]], first_run_[first]);
    for (Index row = first; row < last; ++row) join_row(row, first, last);
  });
  for (Index first = strip; first < extent.rows(); first += strip) {
    for (Index row = first; row < std::min(first + seam, extent.rows()); ++row) join_row(row, 0, first);
  }
}

// A parent always precedes its child, so it already holds its component's number.
void Components::number_components() {
  std::uint32_t* entry = component_.data();
  const Index total = runs();
  std::uint32_t count = 0;
  for (Index run = 0; run < total; ++run) {
    const std::uint32_t parent = entry[run];
    count += parent == run ? 1 : 0;
    entry[run] = count;
    entry[run] = entry[parent];
  }
  std::fill_n(entry + total, kVectorSlack, 0);
  count_ = count;
}

Image Components::paint(const Shape& shape, const Context& context) const {
  Image labels(PixelType::uint32, shape);
  std::uint32_t* out = labels.pixels<std::uint32_t>().data();
  const auto paint_one = component_kernels().paint;
  const Index width = mask_.extent().nx;
  parallel_rows(context, mask_.extent(), [&](Index row) {
    paint_one({mask_.row(row), first_run_[row]}, width, component_.data(), out + row * width);
  });
  return labels;
}

void Components::paint_row(Index row, std::uint32_t* out) const {
  component_kernels().paint({mask_.row(row), first_run_[row]}, mask_.extent().nx, component_.data(), out);
}

Components::Flags Components::holding(const BitImage& seeds, const Context& context) const {
  Flags flags = no_flags();
  const auto flag = component_kernels().flag;
  parallel_rows(context, mask_.extent(), [&](Index row) {
    flag({mask_.row(row), first_run_[row]}, seeds.row(row), mask_.words(), component_.data(), flags.data());
  });
  return flags;
}

std::vector<Index> Components::sizes(const Flags& skipped, const Context& context) const {
  std::vector<Index> pixels(count_ + 1);
  parallel_rows(context, mask_.extent(), [&](Index row) {
    const auto is_skipped = [&](std::uint32_t component) { return skipped[component] != 0; };
    if (std::all_of(&component_[first_run(row)], &component_[first_run(row + 1)], is_skipped)) return;
    for_each_run(row, [&](Index run, Index begin, Index end) {
      if (!is_skipped(component_[run]))
        std::atomic_ref(pixels[component_[run]]).fetch_add(end - begin, std::memory_order_relaxed);
    });
  });
  return pixels;
}

void Components::flag_larger(Index pixels, Flags& flags, const Context& context) const {
  const std::vector<Index> found = sizes(flags, context);
  for (Index region = 1; region <= count_; ++region) flags[region] |= found[region] > pixels ? 1 : 0;
}

BitImage Components::select(const Flags& flags, bool wanted, const Context& context) const {
  BitImage chosen(mask_.extent());
  const auto select_in_row = component_kernels().select;
  parallel_rows(context, mask_.extent(), [&](Index row) {
    select_in_row({mask_.row(row), first_run_[row]}, mask_.words(), component_.data(), flags.data(), wanted,
                  chosen.row(row));
  });
  return chosen;
}

}  // namespace voxtide
