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

// For one plane of a window: a range of its rows if it is raw, and of its blocks otherwise.
struct Task {
  Index slot;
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
      if (!page->problem.empty())
        throw FileError(page->file.empty() ? input_.path() : page->file, page->problem);
      if (layout_.keep_planar && first.planar && (!page->planar || page->needs_conversion)) {
        fail(input_.path(), "has pages whose samples are not stored as its description says");
      }
      // Subsampling can drop nearly two samples in three.
      expansion = std::max(expansion, page->expansion * (page->needs_conversion ? 3 : 1));
      bits = std::min(bits, page->bits);
    }
    // Each block has been checked, but blocks may all point at the same bytes.
    input_.require_room(layout_.axes.count() * bits / 8 - layout_.bytes_in_members * expansion, expansion);
    info_ = make_info(layout_.axes, first.type, layout_.size, layout_.format);
    info_.channel_names = layout_.channel_names;
    info_.other_images = layout_.other_images;
    if (!layout_.members.empty()) info_.files = {input_.path()};
    for (const auto& [path, pages] : layout_.members) info_.files.push_back(path);
    samples_ = layout_.keep_planar && first.planar ? 1 : first.samples;
    planes_ = static_cast<Index>(layout_.axes.count()) / (first.height * first.width * samples_);
    choose_chunk(first);
  }

  void read(void* out, const Context& context) override {
    const Page& page = *layout_.planes[0];
    const Shape shape{planes_, page.height, page.width};
    read_window(window_of({"ZYX", shape}, {0, 0, 0}, shape), out, context);
  }

  void read_box(const Shape& origin, const Shape& shape, void* out, const Context& context) const override {
    read_window(window_of({info_.axes, info_.shape}, origin, shape), out, context);
  }

  RowStream stream_rows() override {
    const auto has_scanlines = [](const Page* page) { return !page->tiled && !page->needs_conversion; };
    if (chunk_.empty() || is_raw(page_of(0)) || !std::ranges::all_of(layout_.planes, has_scanlines))
      return {};
    return [this, row = Index{0}, lines = std::shared_ptr<Scanlines>()](Index rows, void* out) mutable {
      for (char* target = static_cast<char*>(out); rows > 0;) {
        const Index plane = row / page_of(0).height;
        const Page& page = page_of(plane);
        const Index y = row % page.height;
        if (y == 0) lines = std::make_shared<Scanlines>(*file_of(page), page, first_sample(plane), samples_);
        const Index count = std::min(rows, page.height - y);
        lines->read(count, target);
        apply_greys(page, target, count * page.width);
        target += count * page.width * pixel_bytes();
        row += count;
        rows -= count;
      }
    };
  }

 private:
  // The files of a set are opened when they are needed: there may be more than a process can keep open.
  std::shared_ptr<const InputFile> file_of(const Page& page) const {
    if (page.file.empty()) return {std::shared_ptr<void>(), &input_};
    return std::make_shared<InputFile>(page.file);
  }

  // A page holds several planes if its samples stay apart, or if it stands for all.
  Index planes_in_page() const { return planes_ / std::ssize(layout_.planes); }
  const Page& page_of(Index plane) const { return *layout_.planes[plane / planes_in_page()]; }
  Index first_sample(Index plane) const { return plane % planes_in_page(); }
  Index pixel_bytes() const { return samples_ * size_of(info_.type); }
  bool is_raw(const Page& page) const { return page.raw_offset > 0 && samples_ == page.block_samples(); }

  void choose_chunk(const Page& page) {
    // tifffile's axes need not be those of the pages.
    const Axes axes{info_.axes, info_.shape};
    const std::size_t y = info_.axes.find("YX");
    if (y == std::string::npos || axes.length('Y') != page.height || axes.length('X') != page.width ||
        axes.samples() != samples_) {
      return;
    }
    chunk_ = info_.shape;
    std::fill_n(chunk_.begin(), y, 1);
    chunk_[y] = is_raw(page) ? 1 : std::min(page.block_height, page.height);
    chunk_[y + 1] = std::min(page.block_width, page.width);
  }

  tiles::Box box_in_page(const Window& window, Index slot) const {
    const Index sample = first_sample(window.planes[slot]);
    return {{sample, window.top, window.left},
            {sample + samples_, window.top + window.height, window.left + window.width}};
  }

  std::vector<Task> split(const Window& window) const {
    const Index parts =
        std::clamp<Index>(window.height * window.width * pixel_bytes() / kTaskBytes, 1, kMostTasksInPage);
    std::vector<Task> tasks;
    for (Index slot = 0; slot < std::ssize(window.planes); ++slot) {
      const Page& page = page_of(window.planes[slot]);
      const Index count = is_raw(page) ? window.height : blocks_under(page, box_in_page(window, slot)).size();
      // Old-style JPEG, which is among those to be converted, decodes every block before the one asked for.
      const Index step = page.needs_conversion ? count : divide_up(count, parts);
      for (Index first = 0; first < count; first += step)
        tasks.push_back({slot, first, std::min(count, first + step)});
    }
    return tasks;
  }

  void read_window(const Window& window, void* out, const Context& context) const {
    const Index plane_bytes = window.height * window.width * pixel_bytes();
    char* pixels = static_cast<char*>(out);
    const std::vector<Task> tasks = split(window);
    parallel_for(context, std::ssize(tasks), 1, [&](Index i, Index) {
      const auto [slot, first, last] = tasks[i];
      const Index plane = window.planes[slot];
      const Page& page = page_of(plane);
      const auto input = file_of(page);
      if (!is_raw(page))
        return decode_blocks(*input, page, box_in_page(window, slot), first, last,
                             pixels + slot * plane_bytes);
      const Index before_page = (plane - first_sample(plane)) * page.height * page.width;
      const auto read_run = [&](Index from, Index to, Index count) {
        char* target = pixels + to * pixel_bytes();
        input->read_at(page.raw_offset + (from - before_page) * pixel_bytes(), count * pixel_bytes(), target);
        if (page.byte_swapped) swap_bytes(target, count * pixel_bytes(), size_of(info_.type));
      };
      const Index row = slot * window.height;
      for_each_run(window, page.height, page.width, row + first, row + last, read_run);
    });
    for (Index slot = 0; slot < std::ssize(window.planes); ++slot)
      apply_greys(page_of(window.planes[slot]), pixels + slot * plane_bytes, plane_bytes);
  }

  void apply_greys(const Page& page, void* pixels, Index count) const {
    if (!layout_.apply_greys || page.greys.empty()) return;
    auto* values = static_cast<std::uint8_t*>(pixels);
    std::transform(values, values + count, values, [&](auto value) { return page.greys[value]; });
  }

  InputFile input_;
  Directories file_;
  Layout layout_;
  // In a pixel of the result.
  Index samples_ = 1;
  Index planes_ = 1;
};

}  // namespace
}  // namespace tiff

std::unique_ptr<Reader> open_tiff(InputFile file) {
  return std::make_unique<tiff::TiffReader>(std::move(file));
}

}  // namespace voxtide::io
