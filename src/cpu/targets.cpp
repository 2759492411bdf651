#include <fmt/format.h>
#include <hwy/targets.h>

#include "core/checks.hpp"
#include "voxtide/context.hpp"

namespace voxtide {
namespace {

// Highway's own list shrinks once a target is forced, so the first answer is kept.
const std::vector<std::int64_t>& usable_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> vector_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : usable_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_vector_target(std::string_view name) {
  for (const std::int64_t target : usable_targets()) {
    if (name == hwy::TargetName(target)) return hwy::SetSupportedTargetsForTest(target);
  }
  reject("vector target must be one of {}, not '{}'", fmt::join(vector_targets(), ", "), name);
}

}  // namespace voxtide
