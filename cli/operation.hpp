#pragma once

#include <filesystem>

#include "command.hpp"
#include "voxtide/job_files.hpp"
#include "voxtide/large_files.hpp"

namespace voxtide::cli {

/// What an operation gets for one input.
struct Input {
  const std::string& path;
  const Source& image;
  const ImageInfo& info;
  const Context& context;
  const Context& writing;
  const std::filesystem::path& output;

  Image whole() const { return image.read(Shape(image.rank()), image.shape()); }

  /// Writes what `compute` puts in the sink, with the input's pixel size.
  void save(const std::function<void(Sink&)>& compute) const;
};

/// A command of the form `NAME INPUT... -o OUTPUT` that treats each input on its own. With several inputs the
/// output is a folder, and one that fails does not stop the others.
class Operation {
 public:
  struct Form {
    std::string input_name = "INPUT";
    std::string extension = ".tif";
    bool output_required = true;
  };
  Operation(Commands& commands, std::string name, std::string summary, std::string example, const Form& form);
  Operation(Commands& commands, std::string name, std::string summary, std::string example)
      : Operation(commands, std::move(name), std::move(summary), std::move(example), Form()) {}

  Command* operator->() const { return &command_; }

  const std::optional<int>& connectivity(std::optional<int> initial = {});

  /// Adds --spacing, which replaces the pixel size of every input.
  void takes_spacing();

  /// An option that names a further image. The function opens it, or gives no value if there is none.
  using Reader = std::function<std::optional<Source>(const Context&)>;
  Reader image_option(const std::string& flag, const std::string& help, bool required = false);

  /// Notes files that are read besides the inputs, so that they are never overwritten.
  void also_reads(const Strings& files) { other_lists_.push_back(&files); }

  void each(std::function<void(const Input&)> body);

  /// As `each`, and saves what `body` puts in the sink.
  void saves(const std::function<void(const Input&, Sink&)>& body);

 private:
  int run(const std::function<void(const Input&)>& body, const Context& context) const;
  std::vector<std::filesystem::path> plan_outputs() const;

  Command& command_;
  std::string extension_;
  const Strings& inputs_;
  const std::string& output_;
  const std::optional<Index>& channel_;
  const Spacing* spacing_ = nullptr;
  std::vector<const std::string*> other_files_;
  std::vector<const Strings*> other_lists_;
};

inline std::optional<ImageView> view_of(const std::optional<Image>& image) {
  return image ? std::optional(image->view()) : std::nullopt;
}

/// The paths, with each folder replaced by the slices in it.
std::vector<std::filesystem::path> files_in(const Strings& paths);

inline constexpr const char* kSpacingHelp =
    "Pixel size in um: one value, or z,y,x. The default is the file's own";
inline constexpr const char* kSizeHelp = "In pixels: one value, or z,y,x";
inline constexpr const char* kChannelHelp = "Which channel, counted from 0, of a file that has several";

}  // namespace voxtide::cli
