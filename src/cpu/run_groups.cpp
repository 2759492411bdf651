#include "cpu/run_groups.hpp"

#include <numeric>

#include "cpu/parallel.hpp"

namespace voxtide {

RunGroups::RunGroups(const Components& components, const std::vector<std::uint32_t>& group_of, Index groups,
                     const Context& context)
    : ends_(groups + 1) {
  Buffer<std::uint32_t> place(components.runs());
  for (Index run = 0; run < components.runs(); ++run)
    place[run] = static_cast<std::uint32_t>(ends_[group_of[components.component_of(run)]]++);
  ends_[0] = 0;
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  runs_ = Buffer<Run>(ends_.back());
  parallel_rows(context, components.mask().extent(), [&](Index row) {
    components.for_each_run(row, [&](Index run, Index begin, Index end) {
      const std::uint32_t group = group_of[components.component_of(run)];
      if (group != 0)
        runs_[ends_[group - 1] + place[run]] = {row, static_cast<std::int32_t>(begin),
                                                static_cast<std::int32_t>(end)};
    });
  });
}

}  // namespace voxtide
