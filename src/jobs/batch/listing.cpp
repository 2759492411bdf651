#include "jobs/batch/listing.hpp"

#include <algorithm>
#include <set>

#include "io/delimited.hpp"
#include "io/dicom.hpp"
#include "jobs/batch/output_folder.hpp"
#include "jobs/common/paths.hpp"
#include "voxtide/error.hpp"
#include "voxtide/io.hpp"

namespace voxtide::batch {
namespace fs = std::filesystem;
namespace {

// Rather than a picture of a whole well.
bool is_field(const Listed& file) { return !(file.parts.site + file.parts.channel + file.parts.z).empty(); }

bool has_scheme(const Listed& file) { return file.scheme != nullptr; }

void append(Listing& listing, Listing more) {
  std::ranges::move(more.files, std::back_inserter(listing.files));
  std::ranges::move(more.strays, std::back_inserter(listing.strays));
}

// Instruments leave correction images, overviews and stitched wells among the fields.
void keep_fields(std::vector<Listed>& images) {
  if (2 * std::ranges::count_if(images, is_field) <= std::ssize(images)) return;
  std::set<std::pair<std::string, std::string>> wells;
  for (const Listed& file : images) {
    if (is_field(file)) wells.emplace(file.parts.plate, file.parts.well);
  }
  std::erase_if(images, [&](const Listed& file) {
    return !has_scheme(file) || (!is_field(file) && wells.contains({file.parts.plate, file.parts.well}));
  });
}

// A shell's `plate/*.tif` names them along with the fields.
void drop_thumbnails(Listing& listing) {
  const auto is_small = [](const Listed& file) { return file.error.empty() && is_thumbnail(file.path); };
  if (std::ranges::none_of(listing.files,
                           [&](const Listed& file) { return is_field(file) && !is_small(file); }))
    return;
  std::erase_if(listing.files, [&](const Listed& file) {
    if (!is_small(file)) return false;
    listing.strays.push_back(file.path.filename());
    return true;
  });
}

// Any file of an OME-TIFF set gives the whole image.
std::vector<fs::path> rest_of_set(const fs::path& file) {
  if (io::lower_case(file.filename()).find(".ome") == std::string::npos) return {};
  try {
    return info(file).files;
  } catch (const Error&) {
    // It fails again in its turn, and is reported then.
    return {};
  }
}

void drop_repeats(std::vector<Listed>& files) {
  std::set<std::string> seen;
  std::erase_if(files, [&](const Listed& file) {
    if (!seen.insert(whole_path(file.path)).second) return true;
    for (const fs::path& member : rest_of_set(file.path)) seen.insert(whole_path(member));
    return false;
  });
}

bool is_dicom_series(const fs::path& folder, const std::vector<Listed>& images) {
  const auto is_slice = [](const Listed& file) { return !has_scheme(file) && io::is_dicom_file(file.path); };
  if (images.size() < 2 || !std::ranges::all_of(images, is_slice)) return false;
  try {
    return info(folder).axes.find('Z') != std::string::npos;
  } catch (const Error&) {
    // Several series, whose files are each an image.
    return false;
  }
}

// All else in a folder, apart from the results of a run.
std::set<fs::path> others_in(const fs::path& folder, const std::vector<Listed>& images) {
  const bool has_results = holds_results(folder);
  std::set<fs::path> others;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!has_results || !is_result(entry.path().filename())) others.insert(entry.path());
  }
  for (const Listed& image : images) others.erase(image.path);
  return others;
}

class Lister {
 public:
  Lister(std::span<const Scheme> schemes, bool is_strict) : schemes_(schemes), is_strict_(is_strict) {}

  Listing input(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) return {{named(path)}};
    Listing listing = folder(path);
    if (listing.files.empty())
      listing.files.push_back(
          {.path = path,
           .error = is_strict_ ? "holds no image whose name fits the pattern" : "holds no image"});
    return listing;
  }

 private:
  Listed named(const fs::path& file) const {
    for (const Scheme& scheme : schemes_) {
      if (std::optional<NameParts> parts = scheme.read(whole_path(file)))
        return {file, &scheme, std::move(*parts)};
    }
    return {file};
  }

  std::vector<Listed> images_in(const fs::path& folder) const {
    std::vector<Listed> images;
    for (const fs::path& file : list_images(folder)) {
      if (!is_thumbnail(file)) images.push_back(named(file));
    }
    if (is_strict_) std::erase_if(images, std::not_fn(has_scheme));
    keep_fields(images);
    return images;
  }

  // Of a folder with results, only where they were written beside their images.
  Listing subfolder(const fs::path& path) {
    std::error_code ignored;
    // A link could lead back up.
    if (is_thumbnail(path) || !entered_.insert(fs::canonical(path, ignored)).second)
      return {.strays = {path.filename() / ""}};
    Listing listing = folder(path);
    const auto was_done = [&](const Listed& file) {
      return has_scheme(file) || fs::exists(path / labels_of(result_names({file.path})[0]), ignored);
    };
    return !holds_results(path) || std::ranges::any_of(listing.files, was_done) ? listing : Listing();
  }

  Listing folder(const fs::path& path) {
    Listing own;
    try {
      own.files = images_in(path);
    } catch (const FileError& error) {
      return {{{.path = path, .error = error.cause()}}};
    }
    std::vector<fs::path> folders;
    for (const fs::path& other : others_in(path, own.files)) {
      std::error_code ignored;
      if (!fs::is_directory(other, ignored)) {
        own.strays.push_back(other.filename());
      } else if (!other.filename().native().starts_with('.')) {
        folders.push_back(other);
      }
    }

    if (is_dicom_series(path, own.files)) own.files = {{path}};

    // Such as a plate map, beside the folders of a plate.
    constexpr std::size_t kFewPictures = 5;
    if (own.files.size() <= kFewPictures && std::ranges::none_of(own.files, has_scheme)) {
      Listing below{.strays = own.strays};
      for (const Listed& picture : own.files) below.strays.push_back(picture.path.filename());
      for (const fs::path& inner : folders) append(below, subfolder(inner));
      if (own.files.empty() || std::ranges::count_if(below.files, is_field) > std::ssize(own.files))
        return below;
    }
    for (const fs::path& inner : folders) {
      if (!holds_results(inner)) own.strays.push_back(inner.filename() / "");
    }
    return own;
  }

  std::span<const Scheme> schemes_;
  bool is_strict_;
  std::set<std::string> entered_;
};

}  // namespace

bool is_thumbnail(const fs::path& file) {
  static const std::regex word("(^|[^a-z])thumb", std::regex::icase);
  return std::regex_search(file.filename().string(), word);
}

Listing list_inputs(const std::vector<fs::path>& inputs, std::span<const Scheme> schemes, bool is_strict) {
  Listing listing;
  for (const fs::path& input : inputs) append(listing, Lister(schemes, is_strict).input(input));
  drop_thumbnails(listing);
  drop_repeats(listing.files);
  return listing;
}

}  // namespace voxtide::batch
