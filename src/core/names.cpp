#include "voxtide/names.hpp"

#include <fmt/format.h>

#include "core/checks.hpp"

namespace voxtide {

std::size_t find_name(std::string_view argument, std::string_view text,
                      std::span<const std::string_view> names) {
  std::string plain(text);
  std::ranges::replace(plain, '-', '_');
  const auto found = std::ranges::find(names, plain);
  if (found == names.end()) reject("{} must be one of {}, not '{}'", argument, fmt::join(names, ", "), text);
  return found - names.begin();
}

std::optional<ThresholdMethod> parse_threshold_method(std::string_view text) {
  constexpr auto kSingle = names_of(ThresholdMethod{});
  std::vector<std::string_view> names(kSingle.begin(), kSingle.end());
  names.push_back(kTwoLevelOtsu);
  const std::size_t found = find_name("method", text, names);
  return found < kSingle.size() ? std::optional(static_cast<ThresholdMethod>(found)) : std::nullopt;
}

std::string_view name_of(PixelType type) { return choice_name(type); }

}  // namespace voxtide
