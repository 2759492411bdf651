#include <map>

#include "console.hpp"
#include "operation.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/error.hpp"

namespace voxtide::cli {
namespace fs = std::filesystem;
namespace {

// Says what went wrong in each field, but a note that many share only a few times.
class FieldMessages {
 public:
  void say_about(const FieldReport& report) {
    if (!report.error.empty()) say_error(fmt::format("{}: {}", report.file.string(), report.error));
    for (const std::string& warning : report.warnings) {
      if (++times_[warning] <= kMostRepeats)
        say_error(fmt::format("{}: note: {}", report.file.string(), warning));
    }
  }

  void say_rest() const {
    for (const auto& [warning, times] : times_) {
      if (times > kMostRepeats)
        say_error(fmt::format("note, for {} more: {}", times - kMostRepeats, warning));
    }
  }

 private:
  static constexpr Index kMostRepeats = 3;
  std::map<std::string, Index> times_;
};

int run_batch(const Strings& inputs, const fs::path& output, const BatchOptions& options, Context context) {
  const auto start = std::chrono::steady_clock::now();
  ProgressBar bar;
  FieldMessages messages;
  Index done = 0;
  const auto on_field = [&](const FieldReport& report, Index fields) {
    messages.say_about(report);
    ++done;
    bar.show(static_cast<double>(done) / static_cast<double>(fields),
             fmt::format("{}/{} fields", done, fields));
  };
  context.progress = [&](double fraction) {
    check_interrupt();
    // One large image has no fields to count.
    if (done == 0 && fraction > 0) bar.show(fraction);
  };
  BatchSummary summary;
  try {
    summary = nuclei_batch({inputs.begin(), inputs.end()}, output, options, {say, on_field}, context);
  } catch (const Interrupted&) {
    if (done > 0) say("The same command goes on from here.");
    throw;
  }
  messages.say_rest();

  if (summary.kept_earlier_run) {
    say(fmt::format("No image could be done, so the earlier results in {} are unchanged.", output.string()));
    return kInputFailed;
  }
  if (summary.failed == summary.fields) {
    say(fmt::format("No image could be done; {} says why.", (output / "images.csv").string()));
    return kInputFailed;
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  const Index good = summary.fields - summary.failed;
  const auto some = [](Index count, const char* kind) {
    return count > 0 ? fmt::format("; {} {}", count, kind) : "";
  };
  say(fmt::format("Found {} nuclei in {} field{} in {:.2f} s{}{}.", summary.objects, good,
                  good == 1 ? "" : "s", seconds.count(), some(summary.flagged, "flagged"),
                  some(summary.failed, "failed")));
  if (const auto low = summary.least.diameter, high = summary.most.diameter;
      !options.nuclei.diameter && low && high) {
    say(fmt::format("Chose a diameter of {}{} pixels; images.csv lists every choice.", *low,
                    low == high ? "" : fmt::format(" to {}", *high)));
  }
  if (options.names == ColumnNames::cellprofiler)
    say("Under CellProfiler's names, intensities are still raw values, and lengths are in the unit in "
        "images.csv.");
  say(fmt::format("Open {}. The tables, labels and overlays are beside it.",
                  (output / "report.html").string()));
  return summary.failed == 0 ? kSuccess : kInputFailed;
}

}  // namespace

void add_nuclei_command(Commands& commands) {
  Command& command = commands.add("nuclei",
                                  "Count and measure nuclei, in images or whole plates. Options that are not "
                                  "given are chosen from the images",
                                  "images -o results");
  const auto& inputs = command.required<Strings>("INPUT", "Image files, or folders of them");
  const auto& output = command.required<std::string>("-o,--output", "The folder for the results");
  const auto& recipe = command.option<std::string>(
      "--recipe", "Take the options from a run's recipe.toml; those given here win");
  const auto& channel = command.option<std::string>(
      "--channel",
      "The one that shows the nuclei: a name such as w1 or DAPI, or within one file its place from 0");
  const auto& pattern =
      command.option<std::string>("--pattern",
                                  "For file names of no known scheme, such as "
                                  "'(?P<well>[A-P][0-9]+)-(?P<site>[0-9]+)-(?P<channel>[a-z]+)'");
  const auto& ring = command.option<std::optional<double>>(
      "--ring", "Also measure a ring of this many pixels around each nucleus");
  const auto& names = command.option<std::string>("--names", "Of the columns: voxtide, or cellprofiler");
  const auto& spacing = command.option<Spacing>("--spacing", kSpacingHelp);
  const auto& exclude_border =
      command.option<bool>("--exclude-border", "Drop the nuclei that touch the border");
  std::vector<const std::optional<double>*> numbers;
  for (const NucleiParameter& parameter : nuclei_parameters()) {
    numbers.push_back(
        &command.option<std::optional<double>>(flag_of(parameter.name), std::string(parameter.help)));
  }
  command.run = [&, numbers](const Context& context) {
    BatchOptions options;
    try {
      if (!recipe.empty()) options = read_recipe(recipe);
    } catch (const FileError& error) {
      throw InvalidArgument(error.what());
    }
    const BatchOptions recorded = options;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      if (*numbers[k]) options.nuclei.*nuclei_parameters()[k].member = *numbers[k];
    }
    if (!channel.empty()) options.channel = channel;
    if (!pattern.empty()) options.pattern = pattern;
    if (ring) options.ring = *ring;
    if (!names.empty()) options.names = parse<ColumnNames>("names", names);
    if (!spacing.empty()) options.nuclei.spacing = spacing;
    options.nuclei.exclude_border |= exclude_border;
    // A run may write the same recipe again, but not another over the one that it was given.
    if (options != recorded) require_inputs_kept({recipe}, {fs::path(output) / "recipe.toml"});
    return run_batch(inputs, output, options, context);
  };
}

}  // namespace voxtide::cli
