#include "operation.hpp"

#include <algorithm>

#include "console.hpp"
#include "memory.hpp"
#include "voxtide/error.hpp"
#include "voxtide/io.hpp"

namespace voxtide::cli {
namespace fs = std::filesystem;

void Input::save(const std::function<void(Sink&)>& compute) const {
  FileSink sink(output,
                {.spacing = info.spacing,
                 .unit = info.unit,
                 .axes = image.rank() == 2 ? "YX" : "ZYX",
                 .placement = info.placement},
                context);
  compute(sink);
  sink.commit(writing);
}

std::vector<fs::path> files_in(const Strings& paths) {
  std::vector<fs::path> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    for (fs::path& file : fs::is_directory(path, ignored) ? list_images(path) : std::vector<fs::path>{path})
      files.push_back(std::move(file));
    if (fs::path(path).extension() != ".ome" && fs::path(path).stem().extension() != ".ome") continue;
    try {
      std::ranges::copy(info(path).files, std::back_inserter(files));
    } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): it is reported when it is read.
    }
  }
  return files;
}

Operation::Operation(Commands& commands, std::string name, std::string summary, std::string example,
                     const Form& form)
    : command_(commands.add(std::move(name), std::move(summary), std::move(example))),
      extension_(form.extension),
      inputs_(command_.required<Strings>(form.input_name, "Image files; a folder is one stack of slices")),
      output_(
          command_.option<std::string>("-o,--output", "The file to write, or a folder for several inputs")),
      channel_(command_.option<std::optional<Index>>("--channel", kChannelHelp)) {
  command_.arguments[1].required = form.output_required;
}

const std::optional<int>& Operation::connectivity(std::optional<int> initial) {
  const std::string usual = initial ? std::to_string(*initial) : "all of them";
  return command_.option("--connectivity",
                         "Along how many axes neighbours may differ; the default is " + usual, initial);
}

void Operation::takes_spacing() { spacing_ = &command_.option<Spacing>("--spacing", kSpacingHelp); }

Operation::Reader Operation::image_option(const std::string& flag, const std::string& help, bool required) {
  const std::string& path =
      required ? command_.required<std::string>(flag, help) : command_.option<std::string>(flag, help);
  other_files_.push_back(&path);
  return [&path](const Context& context) -> std::optional<Source> {
    if (path.empty()) return std::nullopt;
    return open_grey(path, {}, context.part(0, 0)).source;
  };
}

void Operation::each(std::function<void(const Input&)> body) {
  command_.run = [operation = *this, apply = std::move(body)](const Context& context) {
    return operation.run(apply, context);
  };
}

void Operation::saves(const std::function<void(const Input&, Sink&)>& body) {
  each([body](const Input& input) { input.save([&](Sink& out) { body(input, out); }); });
}

std::vector<fs::path> Operation::plan_outputs() const {
  if (output_.empty()) return std::vector<fs::path>(inputs_.size());
  const bool names_file = has_image_extension(output_) || fs::path(output_).extension() == extension_;
  const bool into_folder = fs::is_directory(output_) ||
                           (!names_file && (inputs_.size() > 1 || !fs::path(output_).has_extension()));
  if (inputs_.size() > 1 && !into_folder)
    throw InvalidArgument(
        fmt::format("output must be a folder for {} inputs, not {}", inputs_.size(), output_));
  if (!into_folder && extension_ == ".tif" && !has_image_extension(output_)) {
    throw InvalidArgument(
        fmt::format("output must end in .tif, .mrc, .nii or .png, or be a folder, not {}", output_));
  }
  std::vector<fs::path> outputs;
  for (const std::string& name : result_names({inputs_.begin(), inputs_.end()})) {
    outputs.push_back(into_folder ? fs::path(output_) / (name + extension_) : fs::path(output_));
  }
  Strings read = inputs_;
  for (const std::string* file : other_files_) read.push_back(*file);
  for (const Strings* list : other_lists_) read.insert(read.end(), list->begin(), list->end());
  require_inputs_kept(files_in(read), outputs);
  make_folder(outputs.front().parent_path());
  return outputs;
}

int Operation::run(const std::function<void(const Input&)>& body, const Context& context) const {
  const std::vector<fs::path> outputs = plan_outputs();
  ProgressBar bar(std::chrono::milliseconds(300));
  int status = kSuccess;
  std::size_t refused = 0;
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    Context watched = context;
    watched.progress = [&](double done) {
      check_interrupt();
      require_room(context);
      bar.show((static_cast<double>(k) + done) / static_cast<double>(inputs_.size()));
    };
    const auto fail = [&](const std::string& message) {
      say_error(in_terms_of_cap(message));
      status = kInputFailed;
    };
    try {
      auto [image, info] = open_grey(inputs_[k], channel_, watched.part(0, 0));
      for (const std::string& warning : reading_notes(info))
        say_error(fmt::format("{}: note: {}", inputs_[k], warning));
      if (spacing_ != nullptr && !spacing_->empty())
        std::tie(info.spacing, info.unit) = std::pair(*spacing_, "um");
      body({inputs_[k], image, info, watched.part(0, 0.85), watched.part(0.85, 1), outputs[k]});
    } catch (const FileError& error) {
      fail(error.what());
    } catch (const InvalidImage& error) {
      fail(fmt::format("{}: {}", inputs_[k], error.what()));
    } catch (const InvalidArgument& error) {
      // An option can suit some inputs and not others, such as a spacing of three values.
      fail(fmt::format("{}: {}", inputs_[k], error.what()));
      ++refused;
    } catch (const OutOfMemory& error) {
      fail(fmt::format("{}: {}", inputs_[k], error.what()));
    }
  }
  return refused == inputs_.size() ? kWrongCall : status;
}

}  // namespace voxtide::cli
