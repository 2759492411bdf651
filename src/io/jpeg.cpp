#include <cstdio>
// libjpeg's headers need FILE, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "cpu/parallel.hpp"
#include "io/formats.hpp"

namespace voxtide::io {
namespace {

// Every block of 8 x 8 pixels takes at least one bit.
constexpr double kMostPixelsInByte = 512;

struct Decoder {
  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors{};
  std::jmp_buf jump;

  Decoder() {
    jpeg.client_data = this;
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = [](j_common_ptr state) {
      std::longjmp(static_cast<Decoder*>(state->client_data)->jump, 1);
    };
    // libjpeg only warns of missing or corrupt data, and paints the rest grey.
    errors.emit_message = [](j_common_ptr state, int level) {
      const int code = state->err->msg_code;
      if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM) state->err->error_exit(state);
    };
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg); }

  std::string message() {
    std::array<char, JMSG_LENGTH_MAX> text{};
    errors.format_message(reinterpret_cast<j_common_ptr>(&jpeg), text.data());
    return text.data();
  }
};

class JpegReader : public Reader {
 public:
  explicit JpegReader(InputFile file) : file_(std::move(file)) {
    call([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_stdio_src(&jpeg_, file_.stream());
      jpeg_read_header(&jpeg_, TRUE);
    });
    if (jpeg_.out_color_space != JCS_GRAYSCALE && jpeg_.out_color_space != JCS_RGB) {
      fail(file_.path(), "is a JPEG that is neither grey nor RGB, which is not supported");
    }
    file_.require_room(static_cast<double>(jpeg_.image_height) * jpeg_.image_width, kMostPixelsInByte);
    PixelSize size;
    if (jpeg_.density_unit == 1 || jpeg_.density_unit == 2) {
      size = size_from_resolution(jpeg_.Y_density, jpeg_.X_density, jpeg_.density_unit == 1 ? "inch" : "cm");
    }
    const Axes axes{"YXS", {jpeg_.image_height, jpeg_.image_width, jpeg_.num_components}};
    info_ = make_info(axes, PixelType::uint8, size, "JPEG");
  }

  void read(void* out, const Context& context) override {
    const Index row_bytes = Index{jpeg_.image_width} * jpeg_.num_components;
    call([&] { jpeg_start_decompress(&jpeg_); });
    parallel_for(serial(context), jpeg_.image_height, rows_per_task(row_bytes), [&](Index first, Index last) {
      call([&] {
        for (Index y = first; y < last; ++y) {
          JSAMPROW row = static_cast<JSAMPROW>(out) + y * row_bytes;
          jpeg_read_scanlines(&jpeg_, &row, 1);
        }
      });
    });
    call([&] { jpeg_finish_decompress(&jpeg_); });
  }

 private:
  template <class Calls>
  void call(const Calls& calls) {
    if (completes(decoder_.jump, calls)) return;
    if (decoder_.errors.msg_code == JWRN_JPEG_EOF) fail(file_.path(), "is truncated");
    fail(file_.path(), "is a damaged or unsupported JPEG: {}", decoder_.message());
  }

  InputFile file_;
  Decoder decoder_;
  jpeg_decompress_struct& jpeg_ = decoder_.jpeg;
};

}  // namespace

std::unique_ptr<Reader> open_jpeg(InputFile file) { return std::make_unique<JpegReader>(std::move(file)); }

}  // namespace voxtide::io
