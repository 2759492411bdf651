#include "jobs/batch/listing.hpp"

#include <algorithm>
#include <set>

#include "jobs/batch/output_folder.hpp"
#include "jobs/batch/paths.hpp"
#include "voxtide/error.hpp"
#include "voxtide/io.hpp"

namespace voxtide::batch {
namespace fs = std::filesystem;
namespace {

bool is_thumbnail(const fs::path& file) {
  static const std::regex word("(^|[^a-z])thumb", std::regex::icase);
  return std::regex_search(file.filename().string(), word);
}

class Lister {
 public:
  Lister(std::span<const Scheme> schemes, bool is_strict) : schemes_(schemes), is_strict_(is_strict) {}

  void add_input(const fs::path& input) {
    std::error_code ignored;
    if (!fs::is_directory(input, ignored)) return add(named(input));
    if (add_folder(input) == 0)
      add({.path = input,
           .error = is_strict_ ? "holds no image whose name fits the pattern" : "holds no image"});
  }

  Listing listing;

 private:
  Listed named(const fs::path& file) const {
    for (const Scheme& scheme : schemes_) {
      if (std::optional<NameParts> parts = scheme.read(whole_path(file)))
        return {file, &scheme, std::move(*parts)};
    }
    return {file};
  }

  void add(Listed file) {
    if (seen_.insert(whole_path(file.path)).second) listing.files.push_back(std::move(file));
  }

  std::vector<Listed> images_in(const fs::path& folder) const {
    std::vector<Listed> images;
    for (const fs::path& file : list_images(folder)) {
      if (!is_thumbnail(file)) images.push_back(named(file));
    }
    // Instruments leave correction images and overviews among the fields.
    const auto fields = std::ranges::count_if(
        images, [](const Listed& file) { return !file.parts.site.empty() || !file.parts.channel.empty(); });
    if (is_strict_ || 2 * fields > std::ssize(images))
      std::erase_if(images, [](const Listed& file) { return file.scheme == nullptr; });
    return images;
  }

  // Returns how many inputs it found.
  std::size_t add_folder(const fs::path& folder) {
    std::vector<Listed> images;
    try {
      images = images_in(folder);
    } catch (const FileError& error) {
      add({.path = folder, .error = error.cause()});
      return 1;
    }
    std::set<std::string> others;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
      others.insert(entry.path().filename());
    for (const Listed& image : images) others.erase(image.path.filename());
    std::size_t found = images.size();
    for (Listed& image : images) add(std::move(image));

    for (const std::string& name : others) {
      const fs::path path = folder / name;
      std::error_code ignored;
      const bool is_folder = fs::is_directory(path, ignored);
      if (is_folder && (name.starts_with('.') || holds_results(path))) continue;
      // A link could lead back up.
      if (is_folder && images.empty() && entered_.insert(fs::canonical(path, ignored)).second) {
        found += add_folder(path);
      } else {
        listing.strays.push_back(is_folder ? name + "/" : name);
      }
    }
    return found;
  }

  std::span<const Scheme> schemes_;
  bool is_strict_;
  std::set<std::string> seen_;
  std::set<std::string> entered_;
};

}  // namespace

Listing list_inputs(const std::vector<fs::path>& inputs, std::span<const Scheme> schemes, bool is_strict) {
  Lister lister(schemes, is_strict);
  for (const fs::path& input : inputs) lister.add_input(input);
  return std::move(lister.listing);
}

}  // namespace voxtide::batch
