#include <cstring>

#include "core/checks.hpp"
#include "cpu/envelope.hpp"
#include "cpu/parallel.hpp"
#include "ops/nearest/kernels.hpp"
#include "ops/nearest/weights.hpp"

namespace voxtide {
namespace {

constexpr std::int32_t kNone = -1;

struct FeatureSearch {
  const BitImage& features;
  const FeatureWeights& weights;
  // The result's memory, in which a volume keeps 4 bytes for each pixel between passes, `slot_stride` words
  // apart.
  std::uint32_t* slots;
  Index slot_stride;
};

// Solves kStrip columns at a time: for each pixel, the row whose feature is nearest.
class Strip {
 public:
  // A narrow image is not searched, and its rows overlap: each overwrites the unused end of the one before.
  Strip(Index length, Index columns, double weight, const FeatureWeights& weights)
      : length_(length),
        stride_(columns < kStrip / 4 ? columns : kStrip),
        reach_(search_reach(length)),
        weight_(weight),
        weights_(weights),
        costs_((length + 2 * reach_) * stride_ + kStrip),
        places_(length * stride_ + kStrip),
        winners_(length * stride_),
        exact_({Metric::euclidean, static_cast<float>(weight)}, length) {
    std::fill_n(costs_.data(), costs_.size(), kFar);
  }

  // The caller sets each row's costs, and whatever says where its features are.
  float* costs(Index row) { return &costs_[(row + reach_) * stride_]; }
  std::int32_t* places(Index row) { return &places_[row * stride_]; }
  const std::int32_t* winners(Index row) const { return &winners_[row * stride_]; }

  template <class ExactCost>
  void solve(Index width, const ExactCost& exact_cost) {
    if (stride_ == kStrip && weights_.exact_in_floats && solve_in_floats(width)) return;
    for (Index x = 0; x < width; ++x) {
      for (Index row = 0; row < length_; ++row)
        exact_.input()[row] = places(row)[x] == kNone ? kFar : exact_cost(x, places(row)[x]);
      const double* solved = exact_.solve();
      for (Index row = 0; row < length_; ++row)
        winners_[row * stride_ + x] =
            solved[row] <= weights_.limit ? static_cast<std::int32_t>(exact_.winner(row)) : kNone;
    }
  }

 private:
  bool solve_in_floats(Index width) {
    const auto weight = static_cast<float>(weight_);
    const float limit = weights_.limit_in_floats();
    // A search that ends with the line, not within its reach, may compare costs that floats have rounded.
    return (nearest_kernels().search_strip(costs(0), length_, width, reach_, weight, limit,
                                           winners_.data()) &&
            (weights_.limit <= FeatureWeights::kExactCosts || all_found(width))) ||
           nearest_kernels().bisect_strip(costs(0), length_, width, weight, limit,
                                          FeatureWeights::kExactCosts, winners_.data());
  }

  bool all_found(Index width) const {
    std::int32_t any = 0;
    for (Index row = 0; row < length_; ++row) {
      for (Index x = 0; x < width; ++x) any |= winners(row)[x];
    }
    return any >= 0;
  }

  Index length_;
  Index stride_;
  Index reach_;
  double weight_;
  const FeatureWeights& weights_;
  Buffer<float> costs_;
  Buffer<std::int32_t> places_;
  Buffer<std::int32_t> winners_;
  LineEnvelope exact_;
};

// Calls `found(pixel, count, nearest)` once for each short piece of each row, from any thread.
class Passes {
 public:
  Passes(const FeatureSearch& search, Callback<Index, Index, const Index*> found)
      : search_(search),
        found_(found),
        extent_(search.features.extent()),
        weights_(search.weights),
        strips_(divide_up(extent_.nx, kStrip)),
        x_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(extent_.nx)))),
        beyond_(extent_.rows() * strips_) {
    if (extent_.nz > 1 && extent_.ny << x_bits_ >= UINT32_MAX)
      reject_image("a plane of {} x {} pixels is too large for a volume: the limit is 2^31", extent_.ny,
                   extent_.nx);
  }

  void run(const Context& context) {
    const double middle = extent_.nz == 1 ? 1 : 0.5;
    parallel_rows(context.part(0, 0), extent_, [&](Index row) { note_features_beyond(row); });
    for_each_strip(1, extent_.nz, context.part(0, middle),
                   [&](Strip& strip, Index z, Index left) { solve_plane(strip, z, left); });
    if (extent_.nz > 1)
      for_each_strip(0, extent_.ny, context.part(middle, 1),
                     [&](Strip& strip, Index y, Index left) { solve_depth(strip, y, left); });
  }

 private:
  // The nearest features to the left and to the right of one row's piece of a strip.
  struct Beyond {
    std::int32_t before, after;
  };

  std::uint32_t bits(Index row, Index strip) const {
    return static_cast<std::uint32_t>(search_.features.row(row)[strip / 2] >> (strip % 2 * kStrip));
  }
  std::uint32_t& slot(Index pixel) const { return search_.slots[pixel * search_.slot_stride]; }

  void note_features_beyond(Index row) {
    Beyond* beyond = &beyond_[row * strips_];
    Index last = kNone;
    for (Index strip = 0; strip < strips_; ++strip) {
      beyond[strip].before = static_cast<std::int32_t>(last);
      if (const std::uint32_t set = bits(row, strip); set != 0)
        last = (strip + 1) * kStrip - 1 - std::countl_zero(set);
    }
    last = kNone;
    for (Index strip = strips_ - 1; strip >= 0; --strip) {
      beyond[strip].after = static_cast<std::int32_t>(last);
      if (const std::uint32_t set = bits(row, strip); set != 0) last = strip * kStrip + std::countr_zero(set);
    }
  }

  template <class Body>
  void for_each_strip(int axis, Index sheets, const Context& context, const Body& body) const {
    const Index length = extent_.lengths()[axis];
    parallel_for(context, sheets * strips_, std::max<Index>(8, rows_per_task(length * kStrip)),
                 [&](Index first, Index last) {
                   Strip strip(length, extent_.nx, weights_.of[axis], weights_);
                   for (Index task = first; task < last; ++task)
                     body(strip, task / strips_, task % strips_ * kStrip);
                 });
  }

  void solve_plane(Strip& strip, Index z, Index left) const {
    const Index width = std::min(kStrip, extent_.nx - left);
    const auto in_row = nearest_kernels().nearest_in_row;
    for (Index y = 0, row = z * extent_.ny; y < extent_.ny; ++y, ++row) {
      const Beyond& beyond = beyond_[row * strips_ + left / kStrip];
      in_row(bits(row, left / kStrip), static_cast<std::int32_t>(left), beyond.before, beyond.after,
             static_cast<float>(weights_.of[2]), strip.places(y), strip.costs(y));
    }
    strip.solve(width, [&](Index x, Index place) {
      return weights_.of[2] * static_cast<double>((left + x - place) * (left + x - place));
    });
    for (Index y = 0; y < extent_.ny; ++y) {
      const Index first = (z * extent_.ny + y) * extent_.nx + left;
      const Index row_length = extent_.nz == 1 ? extent_.nx : Index{1} << x_bits_;
      Index nearest[kStrip];
      for (Index x = 0; x < width; ++x) {
        const Index winner = strip.winners(y)[x];
        nearest[x] = winner == kNone ? kNone : winner * row_length + strip.places(winner)[x];
      }
      if (extent_.nz == 1) found_(first, width, nearest);
      for (Index x = 0; extent_.nz > 1 && x < width; ++x)
        slot(first + x) = static_cast<std::uint32_t>(nearest[x]);
    }
  }

  void solve_depth(Strip& strip, Index y, Index left) const {
    const Index width = std::min(kStrip, extent_.nx - left);
    const auto y_of = [&](std::int32_t place) -> Index {
      return static_cast<std::uint32_t>(place) >> x_bits_;
    };
    const auto x_of = [&](std::int32_t place) -> Index { return place & ((Index{1} << x_bits_) - 1); };
    const auto cost = [&](Index x, std::int32_t place) {
      const auto dy = static_cast<double>(y - y_of(place));
      const auto dx = static_cast<double>(left + x - x_of(place));
      return weights_.of[2] * (dx * dx) + weights_.of[1] * (dy * dy);
    };
    const auto first = [&](Index z) { return (z * extent_.ny + y) * extent_.nx + left; };
    for (Index z = 0; z < extent_.nz; ++z) {
      for (Index x = 0; x < width; ++x) {
        const std::int32_t place = strip.places(z)[x] = static_cast<std::int32_t>(slot(first(z) + x));
        strip.costs(z)[x] = place == kNone ? kFar : static_cast<float>(cost(x, place));
      }
    }
    strip.solve(width, cost);
    for (Index z = 0; z < extent_.nz; ++z) {
      Index nearest[kStrip];
      for (Index x = 0; x < width; ++x) {
        const Index winner = strip.winners(z)[x];
        const std::int32_t place = strip.places(std::max<Index>(winner, 0))[x];
        nearest[x] = winner == kNone ? kNone : (winner * extent_.ny + y_of(place)) * extent_.nx + x_of(place);
      }
      found_(first(z), width, nearest);
    }
  }

  const FeatureSearch& search_;
  Callback<Index, Index, const Index*> found_;
  Extent extent_;
  const FeatureWeights& weights_;
  Index strips_;
  int x_bits_;  // A slot holds y above this many bits of x.
  Buffer<Beyond> beyond_;
};

}  // namespace

Image nearest_features(const BitImage& features, const Shape& shape, const FeatureWeights& weights,
                       const Dense* labels, const Context& context) {
  Image result(labels == nullptr ? PixelType::int64 : PixelType::uint32, shape);
  auto* out = static_cast<std::uint32_t*>(result.data());
  const auto write = [&](Index pixel, Index count, const Index* found) {
    if (labels == nullptr) {
      std::memcpy(pixel_at(result, pixel), found, count * sizeof(Index));
      return;
    }
    labels->prefetch(pixel + 16 * labels->extent().nx, count);
    const auto* in = labels->data<std::uint32_t>();
    for (Index x = 0; x < count; ++x) out[pixel + x] = found[x] < 0 ? 0 : in[found[x]];
  };
  Passes({features, weights, out, size_of(result.type()) / 4}, write).run(context);
  return result;
}

}  // namespace voxtide
