#include <tiffio.h>

#include <algorithm>

#include "cpu/parallel.hpp"
#include "io/formats.hpp"
#include "io/tiff/layout.hpp"

namespace voxtide::io {
namespace tiff {
namespace {

// Enough work to pay for a libtiff handle of its own.
constexpr Index kTaskBytes = Index{1} << 20;

// Each task loads its page's whole table of blocks, so a huge page must not have too many.
constexpr Index kMostTasksInPage = 256;

// A range of a plane's bytes if it is raw, and of its blocks otherwise.
struct Task {
  Index plane;
  bool raw;
  Index first;
  Index last;
};

Layout layout_of(const Directories& file, const InputFile& input) {
  for (const auto convention : {ome_layout, imagej_layout, shaped_layout}) {
    if (std::optional<Layout> layout = convention(file, input)) return *std::move(layout);
  }
  if (!file.private_layout.empty()) {
    fail(input.path(), "is a {} stack, which is not supported: convert it to OME-TIFF", file.private_layout);
  }
  return plain_layout(file);
}

void swap_bytes(char* data, Index bytes, Index sample_bytes) {
  if (sample_bytes == 2) TIFFSwabArrayOfShort(reinterpret_cast<std::uint16_t*>(data), bytes / 2);
  if (sample_bytes == 4) TIFFSwabArrayOfLong(reinterpret_cast<std::uint32_t*>(data), bytes / 4);
  if (sample_bytes == 8) TIFFSwabArrayOfLong8(reinterpret_cast<std::uint64_t*>(data), bytes / 8);
}

class TiffReader : public Reader {
 public:
  explicit TiffReader(InputFile input)
      : input_(std::move(input)), file_(read_directories(input_)), layout_(layout_of(file_, input_)) {
    const Page& first = *layout_.planes[0];
    double expansion = 1;
    int bits = first.bits;
    for (const Page* page : layout_.planes) {
      if (!page->problem.empty()) throw FileError(input_.path(), page->problem);
      if (layout_.keep_planar && first.planar && (!page->planar || page->needs_conversion)) {
        fail(input_.path(), "has pages whose samples are not stored as its description says");
      }
      // Subsampling can drop nearly two samples in three.
      expansion = std::max(expansion, page->expansion * (page->needs_conversion ? 3 : 1));
      bits = std::min(bits, page->bits);
    }
    // Each block has been checked, but blocks may all point at the same bytes.
    input_.require_room(layout_.axes.count() * bits / 8, expansion);
    info_ = make_info(layout_.axes, first.type, layout_.size, layout_.format);
    info_.channel_names = layout_.channel_names;
    info_.other_images = layout_.other_images;
  }

  void read(void* out, const Context& context) override {
    const Index sample_bytes = size_of(info_.type);
    const Index plane_bytes =
        static_cast<Index>(layout_.axes.count()) * sample_bytes / std::ssize(layout_.planes);
    const std::vector<Task> tasks = split(plane_bytes);
    parallel_for(context, std::ssize(tasks), 1, [&](Index i, Index) {
      const auto [plane, raw, first, last] = tasks[i];
      const Page& page = *layout_.planes[plane];
      char* pixels = static_cast<char*>(out) + plane * plane_bytes;
      if (!raw) return decode_blocks(input_, page, first, last, layout_.keep_planar, pixels);
      input_.read_at(page.raw_offset + first, last - first, pixels + first);
      if (file_.byte_swapped) swap_bytes(pixels + first, last - first, sample_bytes);
    });
    auto* values = static_cast<std::uint8_t*>(out);
    for (const Page* page : layout_.planes) {
      if (layout_.apply_greys && !page->greys.empty()) {
        std::transform(values, values + plane_bytes, values, [&](auto value) { return page->greys[value]; });
      }
      values += plane_bytes;
    }
  }

 private:
  std::vector<Task> split(Index plane_bytes) const {
    std::vector<Task> tasks;
    for (Index plane = 0; plane < std::ssize(layout_.planes); ++plane) {
      const Page& page = *layout_.planes[plane];
      const bool raw = page.raw_offset > 0 && (!page.planar || layout_.keep_planar);
      const Index count = raw ? plane_bytes : page.blocks();
      const Index parts =
          page.needs_conversion ? 1 : std::clamp<Index>(plane_bytes / kTaskBytes, 1, kMostTasksInPage);
      const Index step = raw ? kTaskBytes : divide_up(count, parts);
      for (Index first = 0; first < count; first += step) {
        tasks.push_back({plane, raw, first, std::min(count, first + step)});
      }
    }
    return tasks;
  }

  InputFile input_;
  Directories file_;
  Layout layout_;
};

}  // namespace
}  // namespace tiff

std::unique_ptr<Reader> open_tiff(InputFile file) {
  return std::make_unique<tiff::TiffReader>(std::move(file));
}

}  // namespace voxtide::io
