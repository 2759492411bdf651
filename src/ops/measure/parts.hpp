#pragma once

#include <span>
#include <vector>

#include "core/extent.hpp"
#include "cpu/parallel.hpp"

namespace voxtide::measuring {

inline Index items_in_part(Index items, Index work) { return divide_up(items, divide_up(work, kTaskPixels)); }

/// Applies `compute` to parts of `items` in parallel, and merges the results in order. `work` is the cost of
/// all items in the unit of `kTaskPixels`. The parts never depend on the context, so neither does a float
/// sum.
template <class Item, class Compute, class Merge>
auto reduce_in_parts(const Context& context, std::span<const Item> items, Index work, const Compute& compute,
                     const Merge& merge) {
  if (work <= kTaskPixels) return compute(items);
  const Index part_size = items_in_part(std::ssize(items), work);
  std::vector<decltype(compute(items))> results(divide_up(std::ssize(items), part_size));
  parallel_for(context, std::ssize(items), part_size, [&](Index first, Index last) {
    results[first / part_size] = compute(items.subspan(first, last - first));
  });
  auto total = results[0];
  for (const auto& result : std::span(results).subspan(1)) merge(total, result);
  return total;
}

/// The same for results that add up.
template <class Item, class Compute>
auto sum_in_parts(const Context& context, std::span<const Item> items, Index work, const Compute& compute) {
  return reduce_in_parts(context, items, work, compute, [](auto& total, const auto& part) { total += part; });
}

}  // namespace voxtide::measuring
