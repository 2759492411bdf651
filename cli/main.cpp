#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>

#include "command.hpp"
#include "console.hpp"
#include "memory.hpp"
#include "voxtide/error.hpp"

namespace voxtide::cli {
namespace {

// Python's spelling, with underscores, is taken too.
std::string spellings(const std::string& name) {
  std::string python = name;
  if (name.starts_with("--")) std::replace(python.begin() + 2, python.end(), '-', '_');
  return python == name ? name : name + "," + python;
}

// An unset shell variable must not pass for the default.
std::string refuse_empty(const std::string& text) { return text.empty() ? "is empty" : ""; }

void declare(CLI::App& app, Argument& argument) {
  const std::string names = spellings(argument.name);
  std::visit(
      [&]<class T>(T& value) {
        if constexpr (std::is_same_v<T, bool>) {
          app.add_flag(names, value, argument.help);
        } else {
          CLI::Option* option = app.add_option(names, value, argument.help)->required(argument.required);
          option->check(refuse_empty);
          if constexpr (std::is_same_v<T, std::vector<double>>)
            option->delimiter(',')->allow_extra_args(false);
          if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
            if (!argument.required) option->capture_default_str();
          }
        }
      },
      argument.value);
}

void declare_shared(CLI::App& app, const Command& command, Context& context,
                    std::optional<std::string>& cap) {
  app.add_option("--threads", context.threads, "The most threads to use; 0 is every core")
      ->capture_default_str();
  app.add_option("--device", context.device,
                 "Where to run: cpu, gpu, cuda[:N], opencl[:N], all, or several with commas")
      ->capture_default_str();
  // Those that refuse them do so in their own words, and do not list them.
  const std::string group = command.stays_in_memory ? "" : "Options";
  app.add_option("--memory", cap, "The most memory for the whole process, such as 512M or 1.5G")
      ->group(group)
      ->check(refuse_empty);
  if (app.get_option_no_throw("--tile") != nullptr) return;
  app.add_option("--tile", context.tile, "Work in tiles of this side; large images do by themselves")
      ->group(group)
      ->check(refuse_empty);
}

void apply_limits(const Command& command, const std::optional<std::string>& cap, Context& context) {
  if (command.stays_in_memory && (cap || context.tile)) {
    throw InvalidArgument(
        fmt::format("{} does not serve: {} runs in memory alone", cap ? "--memory" : "--tile", command.name));
  }
  // This loads the devices' drivers, which count towards the cap.
  validate(context);
  if (cap) context.memory = leave_for_work(parse_bytes("--memory", *cap));
}

// The arguments in the parser's order, which is backwards. Numbers in a row, as in "--spacing 2 0.5 0.5",
// become one list.
Strings words_of(const Strings& arguments) {
  const auto is_number = [](const std::string& word) {
    double value = 0;
    return !word.empty() &&
           std::from_chars(word.data(), word.data() + word.size(), value).ptr == word.data() + word.size();
  };
  Strings words;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const bool continues = k > 0 && is_number(arguments[k - 1]) && is_number(arguments[k]) &&
                           !std::filesystem::exists(arguments[k]);
    if (continues) {
      words.back() += fmt::format(",{}", arguments[k]);
    } else {
      words.emplace_back(arguments[k]);
    }
  }
  return {words.rbegin(), words.rend()};
}

// Lists each option under its first spelling alone.
class Help : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool positional) const override {
    return positional || !option->get_snames().empty() ? CLI::Formatter::make_option_name(option, positional)
                                                       : option->get_name();
  }
};

}  // namespace

int run_command(const Strings& arguments) {
  Commands commands;
  commands.add_in_memory(add_demo_command);
  commands.add_in_memory(add_nuclei_command);
  commands.add_in_memory(add_score_command);
  add_slide_command(commands);
  commands.add_in_memory(add_fuzzy_commands);
  commands.add_in_memory(add_mean_shift_command);
  add_intensity_commands(commands);
  add_wavefront_commands(commands);
  commands.add_in_memory(add_tomo_commands);
  add_file_commands(commands);
  commands.add_in_memory(add_sample_command);
  add_devices_command(commands);

  CLI::App app("Exact and fast biomedical image analysis.", "voxtide");
  app.formatter(std::make_shared<Help>());
  app.set_version_flag("--version", fmt::format("voxtide {}", version()));
  app.footer(
      "Example: voxtide nuclei images -o results\nFor the options of a command: voxtide COMMAND --help");
  app.require_subcommand(0, 1);
  Context context;
  std::optional<std::string> cap;
  const Command* chosen = nullptr;
  for (Command& command : commands.all()) {
    // "tomo project" belongs to "tomo", which has no `run` of its own.
    const std::size_t space = command.name.find(' ');
    CLI::App* parent = space == std::string::npos ? &app : app.get_subcommand(command.name.substr(0, space));
    CLI::App* parser = parent->add_subcommand(command.name.substr(space + 1), command.summary);
    parser->footer(fmt::format("Example: voxtide {} {}", command.name, command.example));
    if (!command.run) {
      parser->require_subcommand(1);
      continue;
    }
    parser->callback([&] { chosen = &command; });
    for (Argument& argument : command.arguments) declare(*parser, argument);
    declare_shared(*parser, command, context, cap);
  }
  try {
    app.parse(words_of(arguments));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    const bool unknown = app.get_subcommands().empty() && !arguments.empty();
    say_error(fmt::format("{} (see --help)",
                          unknown ? fmt::format("'{}' is not a command", arguments[0]) : error.what()));
    return kWrongCall;
  }
  if (chosen != nullptr) {
    apply_limits(*chosen, cap, context);
    const int status = chosen->run(context);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw FileError("standard output", "cannot be written");
    return status;
  }
  std::cerr << app.help();
  return kWrongCall;
}

}  // namespace voxtide::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace voxtide;
  cli::catch_interrupts();
  try {
    return cli::run_command({argv + 1, argv + argc});
  } catch (const cli::Interrupted& interrupt) {
    cli::say_error("interrupted");
    // Ending by the signal lets a calling shell script stop too.
    std::signal(interrupt.signal, SIG_DFL);
    std::raise(interrupt.signal);
    return 128 + interrupt.signal;
  } catch (const InvalidImage& error) {
    cli::say_error(error.what());
    return cli::kInputFailed;
  } catch (const InvalidArgument& error) {
    cli::say_error(cli::in_terms_of_cap(error.what()));
    return cli::kWrongCall;
  } catch (const std::exception& error) {
    cli::say_error(error.what());
    return cli::kInputFailed;
  }
}
