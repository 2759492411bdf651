#pragma once

#include <span>
#include <vector>

#include "cpu/components.hpp"

namespace voxtide {

/// The pixels `begin` to `end` of one row.
struct Run {
  Index row;
  std::int32_t begin;
  std::int32_t end;
};

/// The runs of a mask, sorted into groups of components that can be worked on independently.
class RunGroups {
 public:
  /// `group_of` has each component's group, from 1 up to `groups`, or 0 to leave it out.
  RunGroups(const Components& components, const std::vector<std::uint32_t>& group_of, Index groups,
            const Context& context);

  Index size() const { return std::ssize(ends_) - 1; }

  /// The runs of group `index` + 1, in raster order.
  std::span<const Run> operator[](Index index) const {
    return {runs_.data() + ends_[index], runs_.data() + ends_[index + 1]};
  }

 private:
  std::vector<Index> ends_;
  Buffer<Run> runs_;
};

}  // namespace voxtide
