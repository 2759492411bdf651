#include "ops/measure/objects.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "core/memory.hpp"
#include "cpu/pace.hpp"
#include "ops/inputs.hpp"
#include "ops/measure/gpu.hpp"
#include "ops/measure/simd.hpp"

namespace voxtide::measuring {
namespace {

constexpr Index kWorkPerRun = 32;
constexpr Index kWorkPerPiece = 512;

// A stable radix sort, with as few passes as the range of the labels allows.
template <class Item>
std::vector<Item> sorted_by_label(std::vector<Item> items, const Context& context) {
  if (std::ranges::is_sorted(items, {}, &Item::label)) {
    items.shrink_to_fit();
    return items;
  }
  std::uint32_t lowest = items[0].label;
  std::uint32_t highest = lowest;
  for (const Item& item : items) {
    lowest = std::min(lowest, item.label);
    highest = std::max(highest, item.label);
  }
  constexpr Index kWidestDigit = 11;
  const Index bits = std::bit_width(highest - lowest);
  const Index digit_bits = divide_up(bits, divide_up(bits, kWidestDigit));
  std::vector<Item> sorted(items.size());
  std::vector<Index> starts;
  const auto in_order = [&, alone = Context{.threads = 1, .progress = context.progress}](const auto& body) {
    parallel_for(alone, std::ssize(items), kTaskPixels, [&](Index first, Index last) {
      for (const Item& item : std::span(items).subspan(first, last - first)) body(item);
    });
  };
  for (Index shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [&](const Item& item) {
      return (item.label - lowest) >> shift & ((1U << digit_bits) - 1);
    };
    starts.assign(Index{1} << digit_bits, 0);
    in_order([&](const Item& item) { ++starts[digit(item)]; });
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
    in_order([&](const Item& item) { sorted[starts[digit(item)]++] = item; });
    items.swap(sorted);
  }
  items.shrink_to_fit();
  return items;
}

std::vector<Run> runs_of(const Dense& strip) {
  const Extent& extent = strip.extent();
  Buffer<std::int32_t> starts(extent.nx + kStartsPadding);
  std::vector<Run> runs;
  Index count = 0;
  for (std::int32_t row = 0; row < extent.rows(); ++row) {
    const auto* labels = static_cast<const std::uint32_t*>(strip.row(row));
    const Index found = find_run_starts(labels, extent.nx, starts.data());
    if (std::ssize(runs) < count + found) runs.resize(count + found);
    for (Index i = 0; i < found; ++i) {
      const std::uint32_t label = labels[starts[i]];
      runs[count] = {label, row, starts[i], starts[i + 1]};
      count += label != 0;
    }
  }
  runs.resize(count);
  return runs;
}

std::vector<Run> strip_of(const std::vector<Run>& all, Index first, Index last) {
  const auto start_of = [&](Index row) { return std::ranges::lower_bound(all, row, {}, &Run::row_in_strip); };
  std::vector<Run> runs(start_of(first), start_of(last));
  for (Run& run : runs) run.row_in_strip -= static_cast<std::int32_t>(first);
  return runs;
}

}  // namespace

Objects::Objects(const ImageView& labels, const Context& context)
    : extent_(Extent::of(labels.shape())), strip_rows_(rows_per_task(extent_.nx)) {
  const Context start = context.part(0, 0);
  const Dense source =
      context.is_cpu() ? placed("labels", labels, start) : label_input("labels", labels, start);
  const std::vector<Run> all = context.is_cpu() ? std::vector<Run>() : find_runs_on_gpu(source);
  const auto runs_between = [&](Index first, Index last) {
    if (!context.is_cpu()) return strip_of(all, first, last);
    // Other types are converted a strip at a time, which stays in the cache.
    const ImageView strip(source.row(first), source.type(), {last - first, extent_.nx});
    return runs_of(Dense::labels("labels", Dense::of(strip), {.threads = 1}));
  };

  const Index rows = extent_.size() == 0 ? 0 : extent_.rows();
  strips_.resize(divide_up(rows, strip_rows_));
  std::vector<std::vector<Piece>> found(strips_.size());
  parallel_for(context, rows, strip_rows_, [&](Index first, Index last) {
    const Index strip = first / strip_rows_;
    strips_[strip] = sorted_by_label(runs_between(first, last), {});
    found[strip] = pieces_of(strip);
  });
  gather(std::move(found), context.part(1, 1));
}

// A piece counts its pixels in 32 bits.
Objects::Objects(const std::vector<PlacedRun>& runs, const Extent& extent, const Context& context)
    : extent_(extent),
      strip_rows_(std::max<Index>(1, INT32_MAX / extent.nx)),
      strips_(divide_up(extent.rows(), strip_rows_)) {
  for (Pace pace(context); const PlacedRun& run : runs) {
    pace();
    const Index row = run.z * extent.ny + run.y;
    std::vector<Run>& strip = strips_[row / strip_rows_];
    const Run next{run.label, static_cast<std::int32_t>(row % strip_rows_), run.begin, run.end};
    if (!strip.empty() && strip.back().end == next.begin && strip.back().label == next.label &&
        strip.back().row_in_strip == next.row_in_strip) {
      strip.back().end = next.end;
    } else {
      strip.push_back(next);
    }
  }
  std::vector<std::vector<Piece>> found;
  for (Index strip = 0; strip < std::ssize(strips_); ++strip) found.push_back(pieces_of(strip));
  gather(std::move(found), context);
}

void Objects::gather(std::vector<std::vector<Piece>> found, const Context& context) {
  std::size_t total = 0;
  for (const auto& pieces : found) total += pieces.size();
  pieces_.reserve(total);
  Pace pace(context);
  for (auto& pieces : found) {
    pace(std::ssize(pieces));
    pieces_.insert(pieces_.end(), pieces.begin(), pieces.end());
    pieces = std::vector<Piece>();
  }
  pieces_ = sorted_by_label(std::move(pieces_), context);

  first_piece_.reserve(total + 1);
  for (Index i = 0; i < std::ssize(pieces_); ++i) {
    pace();
    if (i == 0 || pieces_[i].label != pieces_[i - 1].label) first_piece_.push_back(i);
  }
  first_piece_.push_back(std::ssize(pieces_));
}

std::vector<Objects::Piece> Objects::pieces_of(Index strip) const {
  const std::vector<Run>& runs = strips_[strip];
  std::vector<Piece> pieces;
  for (std::uint32_t i = 0; i < runs.size();) {
    Piece piece{runs[i].label, static_cast<std::uint32_t>(strip), i, 0, 0};
    for (; i < runs.size() && runs[i].label == piece.label; ++i) piece.pixels += runs[i].end - runs[i].begin;
    piece.run_count = i - piece.first_run;
    pieces.push_back(piece);
  }
  return pieces;
}

void Objects::load(Index index, Object& object) const {
  object.label = label(index);
  object.pixels = 0;
  object.rows.clear();
  Index z = 0;
  Index top = std::numeric_limits<Index>::max();
  Index left = top;
  Index bottom = 0;
  Index right = 0;
  for (Index i = first_piece_[index]; i < first_piece_[index + 1]; ++i) {
    const Piece& piece = pieces_[i];
    object.pixels += piece.pixels;
    const Run* run = &strips_[piece.strip][piece.first_run];
    for (const Run* const end = run + piece.run_count; run != end;) {
      const Run* const first = run++;
      while (run != end && run->row_in_strip == first->row_in_strip) ++run;
      const Index row = piece.strip * strip_rows_ + first->row_in_strip;
      if (row >= (z + 1) * extent_.ny) z = row / extent_.ny;
      const Index y = row - z * extent_.ny;
      object.rows.emplace_back() = {static_cast<std::int32_t>(z), static_cast<std::int32_t>(y), {first, run}};
      top = std::min(top, y);
      bottom = std::max(bottom, y + 1);
      left = std::min<Index>(left, first->begin);
      right = std::max<Index>(right, run[-1].end);
    }
  }
  object.box_min = {object.rows[0].z, top, left};
  object.box_max = {z + 1, bottom, right};
}

Index Objects::work(Index first, Index last) const {
  Index total = 0;
  for (Index i = first_piece_[first]; i < first_piece_[last]; ++i) {
    total += kWorkPerPiece + pieces_[i].run_count * kWorkPerRun + pieces_[i].pixels / 2;
  }
  return total;
}

}  // namespace voxtide::measuring
