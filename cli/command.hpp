#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/names.hpp"

// Commands describe themselves here, so that only main.cpp pays for compiling the argument parser.
namespace voxtide::cli {

constexpr int kSuccess = 0;
constexpr int kInputFailed = 1;
constexpr int kWrongCall = 2;

using Strings = std::vector<std::string>;

/// The option for one of Python's arguments.
inline std::string flag_of(std::string_view name) {
  std::string flag = fmt::format("--{}", name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

struct Argument {
  using Value = std::variant<bool, Index, double, std::string, Strings, std::vector<double>,
                             std::optional<int>, std::optional<Index>, std::optional<double>>;
  /// "--name" for an option, or "NAME" for a positional argument.
  std::string name;
  std::string help;
  bool required;
  Value value;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::deque<Argument> arguments;
  /// Returns the exit status.
  std::function<int(const Context&)> run;
  /// It refuses --memory and --tile.
  bool stays_in_memory = false;

  /// The value is there once `run` is called.
  template <class T>
  const T& option(std::string flag, std::string help, T initial = {}) {
    return std::get<T>(
        arguments.emplace_back(Argument{std::move(flag), std::move(help), false, std::move(initial)}).value);
  }

  template <class T>
  const T& required(std::string flag, std::string help) {
    const T& value = option<T>(std::move(flag), std::move(help));
    arguments.back().required = true;
    return value;
  }

  /// An option that names one of an enumeration's values. The function parses it.
  template <class Choice>
  std::function<Choice()> choice(const std::string& word, Choice initial) {
    const auto& text =
        option<std::string>("--" + word, fmt::format("One of {}", fmt::join(names_of(initial), ", ")),
                            std::string(choice_name(initial)));
    return [word, &text] { return parse<Choice>(word, text); };
  }
};

class Commands {
 public:
  Command& add(std::string name, std::string summary, std::string example) {
    return all_.emplace_back(Command{std::move(name), std::move(summary), std::move(example)});
  }

  /// For commands that cannot work in tiles.
  void add_in_memory(void (*add_some)(Commands&)) {
    const std::size_t before = all_.size();
    add_some(*this);
    for (std::size_t k = before; k < all_.size(); ++k) all_[k].stays_in_memory = true;
  }
  std::deque<Command>& all() { return all_; }

 private:
  std::deque<Command> all_;
};

/// Runs the command that these arguments name, and returns its exit status.
int run_command(const Strings& arguments);

void add_demo_command(Commands& commands);
void add_nuclei_command(Commands& commands);
void add_sample_command(Commands& commands);
void add_score_command(Commands& commands);
void add_slide_command(Commands& commands);
void add_fuzzy_commands(Commands& commands);
void add_intensity_commands(Commands& commands);
void add_wavefront_commands(Commands& commands);
void add_tomo_commands(Commands& commands);
void add_file_commands(Commands& commands);
void add_mean_shift_command(Commands& commands);
void add_devices_command(Commands& commands);

}  // namespace voxtide::cli
