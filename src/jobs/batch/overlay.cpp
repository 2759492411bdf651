#include <cmath>
#include <cstring>

#include "cpu/parallel.hpp"
#include "jobs/common/colours.hpp"
#include "jobs/nuclei/statistics.hpp"
#include "ops/inputs.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/io.hpp"

namespace voxtide {
namespace {

using Label = std::uint32_t;

// A palette keeps the picture at one byte a pixel, and few greys keep it quick to compress.
constexpr int kGreys = 128;
constexpr std::array<Colour, 7> kOutlines{{{255, 214, 0},
                                           {0, 229, 255},
                                           {255, 64, 129},
                                           {118, 255, 3},
                                           {255, 128, 0},
                                           {200, 120, 255},
                                           {64, 140, 255}}};

std::vector<Colour> palette() {
  std::vector<Colour> colours;
  for (int level = 0; level < kGreys; ++level) {
    // The gamma lets dim nuclei show beside bright ones.
    const auto grey = static_cast<std::uint8_t>(std::lround(255 * std::pow(level / (kGreys - 1.0), 0.7)));
    colours.push_back({grey, grey, grey});
  }
  colours.insert(colours.end(), kOutlines.begin(), kOutlines.end());
  return colours;
}

Index busiest_plane(const BitImage& objects) {
  std::vector<Index> pixels(objects.extent().nz);
  for (Index row = 0; pixels.size() > 1 && row < objects.extent().rows(); ++row) {
    objects.for_each_run(row,
                         [&](Index begin, Index end) { pixels[row / objects.extent().ny] += end - begin; });
  }
  return std::ranges::max_element(pixels) - pixels.begin();
}

// From the dark end of the background to the bright end of the objects, however few they are.
ValueRange display_range(const Dense& image, const Label* labels, Index first, Index count) {
  std::array<std::vector<double>, 2> samples;
  for (const Index i : nuclei_job::sample_places(count, 20'000)) {
    read_pixels(image.type(), image.at(first + i), 1,
                &samples[labels[first + i] != 0 ? 1 : 0].emplace_back());
  }
  const auto quantile = [&](int wanted, double share) {
    return nuclei_job::quantile<double>(samples[samples[wanted].empty() ? 1 - wanted : wanted], share);
  };
  const double low = quantile(0, 0.02);
  return {low, std::max(quantile(1, 0.95), low + 4 * (quantile(0, 0.5) - low))};
}

// Noise in the background is most of a picture's bytes, and of the time to write it. So each block without a
// label that varies no more than is usual becomes its mean.
void calm_background(Image& picture, const Label* labels, const Context& context) {
  constexpr Index kSide = 8;
  constexpr int kMostNoise = kGreys / 5;
  const Index width = picture.shape()[1];
  const Index rows = picture.shape()[0] / kSide;
  const Index columns = width / kSide;
  if (rows * columns == 0) return;
  std::uint8_t* pixels = picture.pixels<std::uint8_t>().data();
  std::vector<std::uint8_t> spans(rows * columns);
  std::vector<std::uint8_t> means(rows * columns);
  const Index rows_at_once = rows_per_task(width * kSide);
  parallel_for(context, rows, rows_at_once, [&](Index first, Index last) {
    for (Index row = first; row < last; ++row) {
      for (Index column = 0; column < columns; ++column) {
        const Index corner = (row * width + column) * kSide;
        std::array<std::uint8_t, kSide * kSide> block;
        for (Index y = 0; y < kSide; ++y) std::memcpy(&block[y * kSide], pixels + corner + y * width, kSide);
        std::uint8_t low = UINT8_MAX;
        std::uint8_t high = 0;
        unsigned sum = block.size() / 2;
        for (const std::uint8_t grey : block) {
          low = std::min(low, grey);
          high = std::max(high, grey);
          sum += grey;
        }
        // A block with a label has an outline, or lies within it.
        spans[row * columns + column] = high >= kGreys || labels[corner] != 0 ? kGreys : high - low;
        means[row * columns + column] = sum / block.size();
      }
    }
  });
  std::vector<std::uint8_t> sorted = spans;
  const int usual = std::min(2 * nuclei_job::quantile<std::uint8_t>(sorted, 0.25), kMostNoise);
  parallel_for(context, rows, rows_at_once, [&](Index first, Index last) {
    for (Index block = first * columns; block < last * columns; ++block) {
      if (spans[block] > usual) continue;
      std::uint8_t* corner = pixels + (block / columns * width + block % columns) * kSide;
      for (Index y = 0; y < kSide; ++y) std::memset(corner + y * width, means[block], kSide);
    }
  });
}

}  // namespace

void write_overlay(const std::filesystem::path& path, const ImageView& image, const ImageView& labels,
                   const Context& context) {
  require_same_shape("labels", labels, "image", image);
  const Dense grey = grey_input("image", image, on_cpu(context));
  if (image.size() == 0) reject_image("image has no pixels");
  const Dense numbers = label_input("labels", labels, on_cpu(context));
  const BitImage objects = BitImage::nonzero(numbers, context);
  const Extent plane{1, grey.extent().ny, grey.extent().nx};
  const Index top = busiest_plane(objects) * plane.ny;
  const ValueRange range = display_range(grey, numbers.data<Label>(), top * plane.nx, plane.size());
  const auto gain = static_cast<float>(range.high > range.low ? (kGreys - 1) / (range.high - range.low) : 0);

  Image picture(PixelType::uint8, {plane.ny, plane.nx});
  parallel_for(context, plane.ny, rows_per_task(plane.nx), [&](Index first, Index last) {
    std::vector<float> values(plane.nx);
    for (Index y = first; y < last; ++y) {
      std::uint8_t* out = &picture.pixels<std::uint8_t>()[y * plane.nx];
      read_pixels(grey.type(), grey.row(top + y), plane.nx, values.data(), range.low);
      for (float& value : values) value = std::min(value * gain, kGreys - 1.0F);
      write_pixels(values.data(), plane.nx, PixelType::uint8, out);
      const auto row = [&](Index at) {
        return static_cast<const Label*>(numbers.row(top + std::clamp<Index>(at, 0, plane.ny - 1)));
      };
      const Label* above = row(y - 1);
      const Label* own = row(y);
      const Label* below = row(y + 1);
      objects.for_each_run(top + y, [&](Index begin, Index end) {
        for (Index x = begin; x < end; ++x) {
          const Label label = own[x];
          const bool inner = x > begin && x + 1 < end && own[x - 1] == label && own[x + 1] == label &&
                             above[x] == label && below[x] == label;
          if (!inner) out[x] = static_cast<std::uint8_t>(kGreys + label % kOutlines.size());
        }
      });
    }
  });
  calm_background(picture, numbers.data<Label>() + top * plane.nx, context);
  imwrite(path, picture, {.palette = palette()}, context);
}

}  // namespace voxtide
