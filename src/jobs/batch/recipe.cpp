#include "jobs/batch/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/checks.hpp"
#include "io/toml.hpp"
#include "jobs/batch/schemes.hpp"

namespace voxtide {
namespace {

constexpr std::int64_t kRecipeFormat = 1;
constexpr std::string_view kAuto = "auto";

double number(std::string_view key, const toml::node& node) {
  if (const auto value = io::toml_real(node)) return *value;
  reject("{} must be a number without quotes, or \"{}\"", key, kAuto);
}

std::string text_of(std::string_view key, const toml::node& node) {
  if (!node.is_string()) reject("{} must be text in quotes", key);
  return node.as_string()->get() == kAuto ? "" : node.as_string()->get();
}

std::string quoted(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_literal_strings |
                                                                  toml::format_flags::allow_unicode_strings);
  return out.str();
}

void read_option(std::string_view key, const toml::node& node, BatchOptions& all) {
  NucleiOptions& options = all.nuclei;
  const bool automatic = node.value_exact<std::string>() == kAuto;
  const auto parameter = std::ranges::find(nuclei_parameters(), key, &NucleiParameter::name);
  if (parameter != nuclei_parameters().end()) {
    if (!automatic) options.*parameter->member = number(key, node);
  } else if (key == "exclude_border") {
    if (!node.is_boolean()) reject("exclude_border must be true or false");
    options.exclude_border = node.as_boolean()->get();
  } else if (key == "channel") {
    all.channel = node.is_integer() ? std::to_string(node.as_integer()->get()) : text_of(key, node);
  } else if (key == "pattern") {
    all.pattern = text_of(key, node);
  } else if (key == "ring") {
    if (!automatic) all.ring = number(key, node);
  } else if (key == "names") {
    if (!automatic) all.names = parse<ColumnNames>(key, text_of(key, node));
  } else if (key == "spacing") {
    if (const toml::array* values = node.as_array()) {
      for (const toml::node& value : *values) options.spacing.push_back(number(key, value));
    } else if (!automatic) {
      options.spacing = {number(key, node)};
    }
  } else if (key == "format") {
    if (node.value_exact<std::int64_t>() != kRecipeFormat)
      reject("this version of voxtide reads recipes of format {}", kRecipeFormat);
  } else if (key == "job") {
    if (node.value_exact<std::string>() != "nuclei") reject("job must be \"nuclei\"");
  } else {
    reject("'{}' is not an option of nuclei", key);
  }
}

}  // namespace

void validate(const BatchOptions& options) {
  constexpr double kWidestRing = 10'000;
  validate(options.nuclei);
  if (options.ring != 0 && !(options.ring >= 1 && options.ring <= kWidestRing))
    reject("ring must be from 1 to {} pixels, or 0 for none, not {}", kWidestRing, options.ring);
  if (options.channel.starts_with('-'))
    reject("channel must be a name, or at least 0, not {}", options.channel);
  if (!options.pattern.empty()) batch::Scheme("", options.pattern);
}

std::string batch::fingerprint(const BatchOptions& options) {
  const NucleiOptions& nuclei = options.nuclei;
  std::string text = fmt::format("{};{};{};{};{};", options.channel, options.pattern, options.ring,
                                 nuclei.exclude_border, fmt::join(nuclei.spacing, ","));
  for (const NucleiParameter& parameter : nuclei_parameters()) {
    if (const auto value = nuclei.*parameter.member) text += fmt::format("{}={};", parameter.name, *value);
  }
  return text;
}

BatchOptions read_recipe(const std::filesystem::path& path) {
  BatchOptions options;
  io::read_toml(
      path, [&](std::string_view key, const toml::node& node) { read_option(key, node, options); },
      [&] { validate(options); });
  return options;
}

std::string format_recipe(const BatchOptions& all, const NucleiOptions& least, const NucleiOptions& most) {
  const NucleiOptions& options = all.nuclei;
  const std::string automatic = fmt::format("\"{}\"", kAuto);
  std::string text = fmt::format(
      "# Written by voxtide {}. Repeat the run with: voxtide nuclei IMAGES --recipe recipe.toml -o FOLDER\n"
      "# Lengths and sizes are in pixels. {} is chosen from the images; images.csv lists the choices.\n"
      "format = {}\njob = \"nuclei\"\n",
      version(), automatic, kRecipeFormat);
  for (const NucleiParameter& parameter : nuclei_parameters()) {
    const auto& [given, low, high] =
        std::tie(options.*parameter.member, least.*parameter.member, most.*parameter.member);
    text += fmt::format("\n# {}\n{} = {}", parameter.help, parameter.name,
                        given ? io::toml_number(*given) : automatic);
    if (!given && low && high)
      text +=
          *low == *high ? fmt::format("  # chose {}", *low) : fmt::format("  # chose {} to {}", *low, *high);
    text += '\n';
  }
  std::vector<std::string> spacing;
  for (const double value : options.spacing) spacing.push_back(io::toml_number(value));
  const auto or_automatic = [&](const std::string& value) {
    return value.empty() ? automatic : quoted(value);
  };
  return text +
         fmt::format(
             "\nexclude_border = {}\nspacing = {}\nchannel = {}\npattern = {}\nring = {}\nnames = \"{}\"\n",
             options.exclude_border,
             spacing.empty() ? automatic : fmt::format("[{}]", fmt::join(spacing, ", ")),
             or_automatic(all.channel), or_automatic(all.pattern), io::toml_number(all.ring),
             choice_name(all.names));
}

}  // namespace voxtide
