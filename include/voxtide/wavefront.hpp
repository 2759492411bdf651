#pragma once

#include <algorithm>
#include <concepts>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "voxtide/tiling.hpp"

/// The propagation engine: active pixels improve their neighbours until nothing changes (Teodoro et al.
/// 2013). You supply the rule, and get the sweeps, queues, tiles, threads and strongest-first order.
/// examples/geodesic_distance.cpp is a whole program.
namespace voxtide::wavefront {

/// A pixel and one of its neighbours, as raster indices, and the step from the neighbour to the pixel.
struct Link {
  Index pixel;
  Index neighbour;
  int dz, dy, dx;
};

/// `improve(own, other, link)` says whether the neighbour's value `other` improves the pixel's value `own`,
/// and to what. `strength(value)` is greater for better values, and kIdle for those that cannot improve any
/// pixel.
///
/// Both are called from several threads. The result has one value in any order of processing if a better
/// `other` never gives a worse offer, and the work ends if no value can improve for ever.
template <class Rule, class Value>
concept RuleFor = requires(const Rule& rule, const Value& value, const Link& link) {
  { rule.improve(value, value, link) } -> std::convertible_to<std::optional<Value>>;
  { rule.strength(value) } -> std::convertible_to<double>;
};

struct PropagateOptions {
  /// 1 to the rank; no value is the rank.
  std::optional<int> connectivity;
  Order order = Order::strongest_first;
};

namespace detail {

/// What `propagate` needs that does not depend on the rule.
struct Layout {
  Layout(const Shape& shape, Index values, std::optional<int> connectivity);

  Index index(const Triple& at) const { return (at[0] * size[1] + at[1]) * size[2] + at[2]; }

  /// Calls `body(position)` for each pixel of a box, in raster order or against it.
  template <class Body>
  static void for_each(const Box& box, bool forwards, const Body& body) {
    const auto place = [&](int axis, Index k) {
      return forwards ? box.begin[axis] + k : box.end[axis] - 1 - k;
    };
    for (Index z = 0; z < box.length(0); ++z) {
      for (Index y = 0; y < box.length(1); ++y) {
        for (Index x = 0; x < box.length(2); ++x) body(Triple{place(0, z), place(1, y), place(2, x)});
      }
    }
  }

  /// Calls `strongest` for each tile, in parallel.
  std::vector<double> rate_tiles(const std::function<double(const Box&)>& strongest,
                                 const Context& context) const;

  struct Step {
    int dz, dy, dx;
    Index offset;
  };
  Triple size;
  /// In raster order, so that the first half lead backwards.
  std::vector<Step> steps;
  Tiling tiling;
};

/// One visit to a tile: two sweeps the first time, and then a queue of what is still active (Vincent 1993).
template <class Value, class Rule>
class Visit {
 public:
  Visit(const Layout& layout, std::span<Value> values, const Rule& rule, const Box& tile)
      : layout_(layout), values_(values), rule_(rule), tile_(tile), window_(layout.tiling.window(tile)) {}

  Offers settle(bool first_time) {
    if (first_time) {
      const std::span<const Layout::Step> steps = layout_.steps;
      Layout::for_each(window_, true, [&](const Triple& at) { pull(at, steps.first(steps.size() / 2)); });
      Layout::for_each(window_, false, [&](const Triple& at) {
        pull(at, steps.last(steps.size() / 2));
        offer(at, steps.last(steps.size() / 2));
      });
    } else {
      // Other tiles reach no further than this one's outermost pixels.
      for (int face = 0; face < 6; ++face) {
        const int axis = face / 2;
        Box rim = tile_;
        (face % 2 == 0 ? rim.end : rim.begin)[axis] =
            face % 2 == 0 ? tile_.begin[axis] + 1 : tile_.end[axis] - 1;
        if (layout_.tiling.counts()[axis] > 1)
          Layout::for_each(rim, true, [&](const Triple& at) { offer(at, layout_.steps); });
      }
    }
    for (; !queue_.empty(); queue_.pop_front()) offer(queue_.front(), layout_.steps);
    return offers_;
  }

 private:
  template <class Body>
  void for_each_neighbour(const Triple& at, std::span<const Layout::Step> steps, const Body& body) {
    ++offers_.pixels_processed;
    const Index pixel = layout_.index(at);
    for (const Layout::Step& step : steps) {
      const Triple other{at[0] + step.dz, at[1] + step.dy, at[2] + step.dx};
      if (window_.contains(other)) body(pixel, other, step);
    }
  }

  void pull(const Triple& at, std::span<const Layout::Step> steps) {
    for_each_neighbour(at, steps, [&](Index pixel, const Triple&, const Layout::Step& step) {
      improve(at, {pixel, pixel + step.offset, -step.dz, -step.dy, -step.dx});
    });
  }

  void offer(const Triple& at, std::span<const Layout::Step> steps) {
    for_each_neighbour(at, steps, [&](Index pixel, const Triple& other, const Layout::Step& step) {
      if (improve(other, {pixel + step.offset, pixel, step.dz, step.dy, step.dx})) queue_.push_back(other);
    });
  }

  bool improve(const Triple& at, const Link& link) {
    const std::optional<Value> better = rule_.improve(values_[link.pixel], values_[link.neighbour], link);
    if (!better) return false;
    values_[link.pixel] = *better;
    if (!tile_.contains(at))
      offers_.raise(tile_.side(0, at[0]), tile_.side(1, at[1]), tile_.side(2, at[2]),
                    rule_.strength(*better));
    return true;
  }

  const Layout& layout_;
  std::span<Value> values_;
  const Rule& rule_;
  Box tile_;
  Box window_;
  std::deque<Triple> queue_;
  Offers offers_;
};

}  // namespace detail

/// Applies `rule` to `values`, an image of rank 1 to 3 in raster order, until nothing changes.
template <class Value, RuleFor<Value> Rule>
Statistics propagate(std::span<Value> values, const Shape& shape, const Rule& rule,
                     const PropagateOptions& options = {}, const Context& context = {}) {
  const detail::Layout layout(shape, std::ssize(values), options.connectivity);
  const auto strongest = [&](const Box& tile) {
    double greatest = kIdle;
    detail::Layout::for_each(tile, true, [&](const Triple& at) {
      greatest = std::max<double>(greatest, rule.strength(values[layout.index(at)]));
    });
    return greatest;
  };
  std::vector<std::uint8_t> visited(layout.tiling.size());
  const auto settle = [&](Index tile) {
    return detail::Visit<Value, Rule>(layout, values, rule, layout.tiling.tile(tile))
        .settle(std::exchange(visited[tile], 1) == 0);
  };
  return run_until_stable(layout.tiling, layout.rate_tiles(strongest, context), settle, options.order,
                          context);
}

}  // namespace voxtide::wavefront
