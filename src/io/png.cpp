#include <png.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/dense.hpp"
#include "cpu/parallel.hpp"
#include "cpu/values.hpp"
#include "io/deflate.hpp"
#include "io/formats.hpp"

namespace voxtide::io {
namespace {

constexpr bool kLittleEndian = std::endian::native == std::endian::little;

// libpng's state for one file, which prints nothing.
struct Codec {
  enum class Mode { read, write } mode;
  std::jmp_buf jump;
  std::array<char, 256> message{};
  png_structp png = nullptr;
  png_infop header = nullptr;

  explicit Codec(Mode use) : mode(use) {
    const auto create = mode == Mode::read ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    header = png_create_info_struct(png);
    if (header == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { destroy(); }

  void destroy() {
    mode == Mode::read ? png_destroy_read_struct(&png, &header, nullptr)
                       : png_destroy_write_struct(&png, &header);
  }

  static void on_error(png_structp png, png_const_charp text) {
    auto* codec = static_cast<Codec*>(png_get_error_ptr(png));
    std::snprintf(codec->message.data(), codec->message.size(), "%s", text);
    std::longjmp(codec->jump, 1);
  }
};

class PngReader : public Reader {
 public:
  explicit PngReader(InputFile file) : file_(std::move(file)) {
    call([&] {
      png_init_io(png_, file_.stream());
      png_read_info(png_, header_);
    });
    const Index height = png_get_image_height(png_, header_);
    file_.require_room(static_cast<double>(height) * static_cast<double>(png_get_rowbytes(png_, header_)),
                       kDeflateExpansion);
    const int bits = png_get_bit_depth(png_, header_);
    const int colours = png_get_color_type(png_, header_);
    const bool binary = bits == 1 && colours == PNG_COLOR_TYPE_GRAY;
    if (colours == PNG_COLOR_TYPE_PALETTE) greys_ = grey_palette();
    call([&] {
      if (binary || !greys_.empty()) {
        png_set_packing(png_);
      } else if (colours == PNG_COLOR_TYPE_PALETTE) {
        png_set_palette_to_rgb(png_);
      } else if (bits < 8) {
        png_set_expand_gray_1_2_4_to_8(png_);
      }
      if (kLittleEndian) png_set_swap(png_);
      passes_ = png_set_interlace_handling(png_);
      png_read_update_info(png_, header_);
    });
    const Axes axes{"YXS", {height, png_get_image_width(png_, header_), png_get_channels(png_, header_)}};
    const PixelType type = binary ? PixelType::boolean : bits == 16 ? PixelType::uint16 : PixelType::uint8;
    const PixelSize size = size_from_resolution(png_get_y_pixels_per_meter(png_, header_),
                                                png_get_x_pixels_per_meter(png_, header_), "m");
    info_ = make_info(axes, type, size, "PNG");
  }

  void read(void* out, const Context& context) override {
    auto* pixels = static_cast<png_bytep>(out);
    const Index height = info_.shape[0];
    const auto row_bytes = static_cast<Index>(png_get_rowbytes(png_, header_));
    parallel_for(serial(context), passes_ * height, rows_per_task(row_bytes), [&](Index first, Index last) {
      call([&] {
        for (Index row = first; row < last; ++row)
          png_read_row(png_, pixels + row % height * row_bytes, nullptr);
      });
    });
    call([&] { png_read_end(png_, nullptr); });
    if (greys_.empty()) return;
    std::transform(pixels, pixels + height * row_bytes, pixels,
                   [&](png_byte index) { return greys_[index]; });
  }

 private:
  template <class Calls>
  void call(const Calls& calls) {
    if (completes(codec_.jump, calls)) return;
    if (std::feof(file_.stream()) != 0) fail(file_.path(), "is truncated");
    fail(file_.path(), "is a damaged PNG: {}", codec_.message.data());
  }

  // The grey of each index, or nothing if the palette has a colour.
  std::vector<png_byte> grey_palette() const {
    png_colorp palette = nullptr;
    int count = 0;
    png_get_PLTE(png_, header_, &palette, &count);
    std::vector<png_byte> greys(PNG_MAX_PALETTE_LENGTH);
    for (int i = 0; i < count; ++i) {
      if (palette[i].red != palette[i].green || palette[i].red != palette[i].blue) return {};
      greys[i] = palette[i].red;
    }
    return greys;
  }

  InputFile file_;
  Codec codec_{Codec::Mode::read};
  png_structp png_ = codec_.png;
  png_infop header_ = codec_.header;
  std::vector<png_byte> greys_;
  int passes_ = 1;
};

// The image as `Sample`, which PNG can store, if its values are all within 0 to `most`.
template <class Sample>
Image narrowed(const Path& path, const Dense& image, Index most, bool indexed) {
  Image result(pixel_type_of<Sample>(), image.shape());
  const std::span<Sample> out = result.pixels<Sample>();
  visit_any(image.type(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const T* values = image.data<T>();
      T low = values[0];
      T high = values[0];
      for (std::size_t i = 0; i < out.size(); ++i) {
        low = std::min(low, values[i]);
        high = std::max(high, values[i]);
      }
      if (std::cmp_less(low, 0) || std::cmp_greater(high, most)) {
        fail(path, "{} holds 0 to {}, but the image has {} to {}{}", indexed ? "the palette" : "PNG", most,
             low, high, indexed ? "" : ": use TIFF");
      }
      std::copy_n(values, out.size(), out.data());
    }
  });
  return result;
}

Dense storable(const Path& path, const ImageView& image, Index colours, const Context& context) {
  using enum PixelType;
  if (is_float(image.type())) fail(path, "PNG cannot hold {} pixels: use TIFF", name_of(image.type()));
  Dense dense(image, {.threads = context.threads});
  if (colours > 0 && image.type() == uint8 &&
      range_of(dense, {.threads = 1}).high < static_cast<double>(colours))
    return dense;
  if (colours > 0) return Dense(narrowed<std::uint8_t>(path, dense, colours - 1, true));
  if (image.type() == boolean || image.type() == uint8 || image.type() == uint16) return dense;
  if (image.type() == int8) return Dense(narrowed<std::uint8_t>(path, dense, UINT8_MAX, false));
  return Dense(narrowed<std::uint16_t>(path, dense, UINT16_MAX, false));
}

// The rows as PNG compresses them: each after its filter's number, and as its difference from the row above.
std::string filtered_rows(const Dense& pixels, Index samples, Index first, Index last) {
  const bool is_packed = pixels.type() == PixelType::boolean;
  const Index bytes = is_packed ? divide_up(samples, 8) : samples * size_of(pixels.type());
  const std::vector<std::uint8_t> zeros(first == 0 ? bytes : 0);
  std::string rows((last - first) * (1 + bytes), '\0');
  for (Index y = first; y < last; ++y) {
    char* __restrict out = &rows[(y - first) * (1 + bytes) + 1];
    const auto* row = static_cast<const std::uint8_t*>(pixels.at(y * samples));
    out[-1] = is_packed ? PNG_FILTER_VALUE_NONE : PNG_FILTER_VALUE_UP;
    if (is_packed) {
      for (Index x = 0; x < samples; ++x)
        out[x >> 3] = static_cast<char>(out[x >> 3] | (row[x] != 0 ? 0x80 >> (x & 7) : 0));
      continue;
    }
    const std::uint8_t* above = y == 0 ? zeros.data() : row - bytes;
    for (Index i = 0; i < bytes; ++i) out[i] = static_cast<char>(row[i] - above[i]);
    for (Index i = 0; kLittleEndian && bytes > samples && i < bytes; i += 2) std::swap(out[i], out[i + 1]);
  }
  return rows;
}

void set_resolution(const Codec& codec, const PixelSize& size) {
  if (size.x == 0 || size.unit.empty()) return;
  const double y = std::round(1e6 / size.y);
  const double x = std::round(1e6 / size.x);
  if (std::min(y, x) < 1 || std::max(y, x) > PNG_UINT_31_MAX) return;
  png_set_pHYs(codec.png, codec.header, static_cast<png_uint_32>(x), static_cast<png_uint_32>(y),
               PNG_RESOLUTION_METER);
}

}  // namespace

std::unique_ptr<Reader> open_png(InputFile file) { return std::make_unique<PngReader>(std::move(file)); }

void write_png(const Path& path, const ImageView& image, const WriteOptions& options,
               const Context& context) {
  const Axes given = checked_axes(image, options.axes);
  const PixelSize size = in_micrometres(checked_size(given, options));
  const Axes axes = given.squeezed();
  const Index samples = axes.length('S');
  if ((axes.letters != "YX" && axes.letters != "YXS") ||
      samples > (image.type() == PixelType::boolean ? 1 : 4)) {
    fail(path, "PNG holds one grey or colour picture, not {} {} of {}: use TIFF", axes.letters,
         to_string(axes.lengths), name_of(image.type()));
  }
  std::vector<png_color> palette;
  for (const auto& [red, green, blue] : options.palette) palette.push_back({red, green, blue});
  if (palette.size() > PNG_MAX_PALETTE_LENGTH)
    reject("palette has {} colours, more than 256", palette.size());
  if (!palette.empty() && samples > 1) reject("palette needs one index per pixel, not {} samples", samples);
  const Dense pixels = storable(path, image, std::ssize(palette), context);

  OutputFile file(path);
  Codec codec(Codec::Mode::write);
  const auto call = [&](const auto& calls) {
    if (completes(codec.jump, calls)) return;
    file.check();
    fail(path, "cannot be written: {}", codec.message.data());
  };
  call([&] {
    constexpr std::array kColourTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                      PNG_COLOR_TYPE_RGB_ALPHA};
    const int bits = pixels.type() == PixelType::boolean ? 1 : 8 * static_cast<int>(size_of(pixels.type()));
    png_init_io(codec.png, file.stream());
    png_set_IHDR(codec.png, codec.header, axes.length('X'), axes.length('Y'), bits,
                 palette.empty() ? kColourTypes[samples - 1] : PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!palette.empty())
      png_set_PLTE(codec.png, codec.header, palette.data(), static_cast<int>(palette.size()));
    set_resolution(codec, size);
    png_write_info(codec.png, codec.header);
  });
  const auto write_chunk = [&](const char* name, const std::string& bytes) {
    call([&] {
      png_write_chunk(codec.png, reinterpret_cast<png_const_bytep>(name),
                      reinterpret_cast<png_const_bytep>(bytes.data()), bytes.size());
    });
  };
  const Index height = axes.length('Y');
  const Index row_samples = axes.length('X') * samples;
  Deflater deflater;
  parallel_for(serial(context), height, rows_per_task(row_samples), [&](Index first, Index last) {
    const std::string ready =
        deflater.compress(filtered_rows(pixels, row_samples, first, last), last == height);
    if (!ready.empty()) write_chunk("IDAT", ready);
  });
  write_chunk("IEND", "");
  file.commit();
}

}  // namespace voxtide::io
