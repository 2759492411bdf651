#pragma once

#include "console.hpp"
#include "operation.hpp"
#include "voxtide/staging.hpp"
#include "voxtide/tomo_files.hpp"

// What the tomo commands share.
namespace voxtide::cli {

/// The options that give a geometry: a file, or a preset with changes.
class GeometryOptions {
 public:
  GeometryOptions(Command& command, const std::string& usual_preset);

  /// Of the file or the preset, and before binning. No value if there is neither.
  std::optional<tomo::Geometry> named() const;

  /// The same, for an input whose planes have this shape. Failing a name, every length must be an option, or
  /// with no option at all, geometry.toml lies beside the input.
  tomo::Geometry for_stack(const std::filesystem::path& input, const Shape& shape) const;

  tomo::ScanSettings settings() const;
  Index binning() const { return binning_; }
  const std::string& file() const { return file_; }

  /// The geometry file that is read for this input, if any.
  std::string file_for(const std::filesystem::path& input) const;

 private:
  const std::string& file_;
  const std::string& preset_;
  std::string usual_preset_;
  const Index& binning_;
  const std::vector<double>& angles_;
  const bool& flip_angles_;
  const std::string& laterality_;
  std::vector<const std::optional<double>*> lengths_;
};

/// The results of one run, which reach their folder together.
class TomoRun {
 public:
  /// Refuses outputs that would overwrite an input. Every run writes geometry.toml, besides `outputs`.
  TomoRun(std::filesystem::path folder, Strings outputs, const Strings& inputs, const Context& context);

  const Context& context() const { return watch_.context(); }
  /// For the steps that only the CPU has.
  Context on_cpu(double from, double to) const;

  /// Gives `writer` the place of output `index` until `finish`.
  void write(std::size_t index, const std::function<void(const std::filesystem::path&)>& writer);

  /// Writes a stack as output 0, and its preview as output 1. Sizes are in mm.
  void save(const Image& stack, const Spacing& sizes, double from);

  /// Writes the geometry, moves the results into the folder, and lists them.
  int finish(const tomo::Geometry& geometry);

 private:
  std::filesystem::path folder_;
  Strings outputs_;
  Watch watch_;
  // Made late, so that a run that is refused leaves no folder.
  std::unique_ptr<Staging> staging_;
};

void say_geometry(const tomo::Geometry& geometry);

/// A stack of grey planes, whatever its file calls their axis.
Image read_stack(const std::filesystem::path& path, const Context& context);

inline constexpr const char* kFolderHelp = "The folder for the results";

void add_tomo_reconstruct(Commands& commands);

}  // namespace voxtide::cli
