#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/checks.hpp"
#include "core/shape.hpp"
#include "cpu/parallel.hpp"
#include "io/dicom.hpp"
#include "io/formats.hpp"
#include "tiles/pixels.hpp"

namespace voxtide {
namespace io {
namespace {

// Pads every number to one width, so that text order is numeric order.
std::string natural_key(std::string_view name) {
  constexpr std::size_t kLongestName = 255;
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    if (digits > 0 && digits < kLongestName) key.append(kLongestName - digits, '0');
    const std::size_t taken = std::max<std::size_t>(digits, 1);
    key += name.substr(0, taken);
    name.remove_prefix(taken);
  }
  return key;
}

std::string summary(const ImageInfo& info) {
  return fmt::format("{} {} {}", info.axes, to_string(info.shape), name_of(info.type));
}

class FolderReader : public Reader {
 public:
  FolderReader(const Path& folder, std::vector<Path> files, const Reader& first)
      : files_(std::move(files)), slice_(first.info()) {
    if (slice_.axes.find_first_of("TZ") != std::string::npos) {
      fail(folder, "is not a folder of slices: {} is a stack itself", files_[0].filename().string());
    }
    for (std::size_t i = 1; i < files_.size(); ++i) open_slice(files_[i]);

    Axes axes{"Z", {std::ssize(files_)}};
    axes.add({slice_.axes, slice_.shape});
    PixelSize size;
    if (!slice_.spacing.empty()) size = {0, slice_.spacing[0], slice_.spacing[1], slice_.unit};
    info_ = make_info(axes, slice_.type, size, "folder of " + slice_.format);
    info_.channel_names = slice_.channel_names;
    chunk_ = first.chunk().empty() ? slice_.shape : first.chunk();
    if (files_.size() > 1) chunk_.insert(chunk_.begin(), 1);
  }

  void read(void* out, const Context& context) override {
    read_box(Shape(info_.shape.size()), info_.shape, out, context);
  }

  void read_box(const Shape& origin, const Shape& shape, void* out, const Context& context) const override {
    const bool has_depth = files_.size() > 1;
    const Shape corner(origin.begin() + has_depth, origin.end());
    const Shape lengths(shape.begin() + has_depth, shape.end());
    const Index bytes = pixel_count(lengths) * size_of(slice_.type);
    const Context alone{.threads = 1};
    parallel_for(context, has_depth ? shape[0] : 1, 1, [&](Index z, Index) {
      const std::unique_ptr<Reader> slice = open_slice(files_[has_depth ? origin[0] + z : 0]);
      void* target = static_cast<char*>(out) + z * bytes;
      if (lengths == slice_.shape) return slice->read(target, alone);
      if (!slice->chunk().empty()) return slice->read_box(corner, lengths, target, alone);
      Image whole(slice_.type, slice_.shape);
      slice->read(whole.data(), alone);
      tiles::flatten(whole.view().crop(corner, lengths), target);
    });
  }

 private:
  // Slices are opened again for their pixels: there may be more than a process can keep open.
  std::unique_ptr<Reader> open_slice(const Path& path) const {
    std::unique_ptr<Reader> reader = open_file(path);
    if (summary(reader->info()) != summary(slice_)) {
      fail(path, "is {}, but the first slice, {}, is {}", summary(reader->info()),
           files_[0].filename().string(), summary(slice_));
    }
    return reader;
  }

  std::vector<Path> files_;
  ImageInfo slice_;
};

[[noreturn]] void fail_without_images(const Path& folder) {
  std::error_code ignored;
  if (exists(folder / ".zgroup", ignored) || exists(folder / ".zarray", ignored) ||
      exists(folder / "zarr.json", ignored))
    fail(folder, "is a Zarr store; open it in Python with zarr, and pass the array");
  std::set<std::string> inner;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.is_directory(ignored) && inner.size() < 10) inner.insert(entry.path().filename());
  }
  fail(folder, "holds no TIFF, MRC, NIfTI, DICOM, PNG or JPEG files{}",
       inner.empty() ? "" : fmt::format("; name a folder in it, such as {}", fmt::join(inner, ", ")));
}

}  // namespace

std::unique_ptr<Reader> open_folder(const Path& folder) {
  const std::vector<Path> files = list_images(folder);
  if (files.empty()) fail_without_images(folder);
  if (std::ranges::any_of(files, is_dicom_file)) return open_dicom(folder, files);
  std::unique_ptr<Reader> first = open_file(files[0]);
  const std::set<Path> members(first->info().files.begin(), first->info().files.end());
  if (members.empty()) return std::make_unique<FolderReader>(folder, files, *first);
  for (const Path& file : files) {
    if (!members.contains(file)) {
      fail(folder, "holds several images: {} is no part of the set of {}; name one file of the image",
           file.filename().string(), files[0].filename().string());
    }
  }
  return first;
}

}  // namespace io

std::vector<io::Path> list_images(const io::Path& folder) {
  std::vector<std::pair<std::string, io::Path>> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    // A broken link stays in the list: reading it is an error, where skipping it would lose a slice.
    std::error_code broken;
    if (name.starts_with('.') || name == "DICOMDIR" || entry->is_directory(broken)) continue;
    if (!has_image_extension(name) && !io::is_dicom_file(*entry)) continue;
    found.emplace_back(io::natural_key(name), entry->path());
  }
  if (error) io::fail(folder, "cannot be listed: {}", error.message());
  std::ranges::sort(found);
  std::vector<io::Path> paths;
  paths.reserve(found.size());
  for (auto& [key, path] : found) paths.push_back(std::move(path));
  return paths;
}

}  // namespace voxtide
