#include "io/dicom/frames.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/pixel_type.hpp"
#include "io/dicom/codecs.hpp"
#include "io/raw_file.hpp"
#include "tiles/pixels.hpp"

namespace voxtide::io::dicom {
namespace {

constexpr DicomTag kFrames = 0x0028'0008;
constexpr double kMostFrames = 1e6;

PixelType type_of(const DicomFile& file) {
  using enum PixelType;
  const Index bits = file.whole(kBitsAllocated);
  const bool is_integer = file.header().pixel_tag == kPixelData;
  const bool is_signed = file.whole(kIsSigned) != 0;
  if (bits == 32) return !is_integer ? float32 : is_signed ? int32 : uint32;
  if (bits == 64) return !is_integer ? float64 : is_signed ? int64 : uint64;
  if (bits == 16 && is_integer) return is_signed ? int16 : uint16;
  if (bits == 8 && is_integer) return is_signed ? int8 : uint8;
  if (bits == 1 && !file.header().is_encapsulated) return boolean;
  fail(file.path(), "has samples of {} bits, which are not read", bits);
}

// Two pixels in a row share their colour differences: Y Y Cb Cr.
bool is_subsampled(const DicomFile& file) {
  return !file.header().is_encapsulated && file.text(kPhotometric) == "YBR_FULL_422";
}

// The other bits may hold an overlay, or nothing where a sign belongs.
void keep_bits(PixelType type, Index bits, Index lowest, Index count, void* values) {
  const Index spare = 8 * size_of(type) - bits;
  if (spare <= 0 || type == PixelType::boolean) return;
  visit_any(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      for (T& value : std::span(static_cast<T*>(values), count))
        value = static_cast<T>(static_cast<T>(value << (spare - lowest)) >> spare);
    }
  });
}

// PS3.3, C.7.6.3.1.2, which is JPEG's conversion.
void turn_into_rgb(std::span<std::uint8_t> samples) {
  for (std::size_t i = 0; i < samples.size(); i += 3) {
    const double luma = samples[i] + 0.5;
    const double blue = samples[i + 1] - 128;
    const double red = samples[i + 2] - 128;
    const std::array colour{luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red, luma + 1.772 * blue};
    for (int k = 0; k < 3; ++k) samples[i + k] = static_cast<std::uint8_t>(std::clamp(colour[k], 0.0, 255.0));
  }
}

}  // namespace

Frames::Frames(DicomFile file) : DicomFile(std::move(file)), samples_(std::max<Index>(1, whole(kSamples))) {
  const std::vector<double> stated = decimals(kFrames);
  const double frames = stated.empty() ? 1 : std::max(stated[0], 1.0);
  if (frames > kMostFrames) fail(path(), "claims {} frames, and the limit is {}", frames, kMostFrames);
  shape_ = {std::lround(frames), word(kRows, 0), word(kColumns, 0)};
  if (header().pixel_tag == 0 || std::ranges::min(shape_) == 0)
    fail(path(), "is a DICOM file that is truncated or has no image");
  type_ = type_of(*this);
  bits_ = whole(kBitsStored);
  if (is_float(type_) || bits_ < 1 || bits_ > whole(kBitsAllocated)) bits_ = whole(kBitsAllocated);
  const std::string colours = text(kPhotometric);
  const bool is_ybr = colours.starts_with("YBR_FULL");
  if ((samples_ != 1 && samples_ != 3) || colours.starts_with("YBR_PARTIAL") ||
      (is_ybr && (samples_ != 3 || type_ != PixelType::uint8)) ||
      (is_subsampled(*this) && shape_[2] % 2 != 0)) {
    fail(path(), "has {} pixels of {} {} samples, which are not read", colours, samples_, name_of(type_));
  }
  if (header().is_encapsulated) {
    find_compressed_frames();
  } else if (stored_bits_in_frame() > header().pixels[0].bytes * 8 / shape_[0]) {
    fail(path(), "is truncated: {} bytes cannot hold its {} frames of {} x {} pixels",
         header().pixels[0].bytes, shape_[0], shape_[1], shape_[2]);
  }
}

Index Frames::stored_bits_in_frame() const {
  return shape_[1] * shape_[2] * (is_subsampled(*this) ? 2 : samples_) * whole(kBitsAllocated);
}

void Frames::find_compressed_frames() {
  const InputFile file(path());
  const std::vector<Range>& fragments = header().pixels;
  for (Index k = 0; k < std::ssize(fragments); ++k) {
    const Range start{fragments[k].offset, std::min<Index>(4, fragments[k].bytes)};
    if (k == 0 || std::ssize(fragments) == shape_[0] ||
        (shape_[0] > 1 && starts_codestream(bytes_at(file, start))))
      starts_.push_back(k);
  }
  require_decodable(*this, file);
  if (std::ssize(starts_) != shape_[0])
    fail(path(), "is damaged: it holds {} of the {} frames that it describes", starts_.size(), shape_[0]);
  starts_.push_back(std::ssize(fragments));
  check_frame(*this, compressed(file, 0));
}

std::string Frames::bytes_at(const InputFile& file, Range range) const {
  if (!header().inflated.empty()) return header().inflated.substr(range.offset, range.bytes);
  std::string bytes(range.bytes, ' ');
  file.read_at(range.offset, range.bytes, bytes.data());
  return bytes;
}

std::string Frames::compressed(const InputFile& file, Index frame) const {
  std::string bytes;
  for (Index k = starts_[frame]; k < starts_[frame + 1]; ++k) bytes += bytes_at(file, header().pixels[k]);
  return bytes;
}

void Frames::read_native(const InputFile& file, Index frame, void* out) const {
  // Frames need not start on a byte or a word.
  const Range all = header().pixels[0];
  const Index bits = stored_bits_in_frame();
  const Index first = frame * bits / 16 * 2;
  const Index last = std::min(all.bytes, divide_up((frame + 1) * bits, 16) * 2);
  std::string stored = bytes_at(file, {all.offset + first, last - first});
  const Index width = std::max<Index>(size_of(type_), header().is_in_words ? 2 : 1);
  if (header().is_big_endian) reverse_bytes(stored.data(), std::ssize(stored) / width * width, width);
  const Index skipped = frame * bits % 16;
  const char* from = stored.data() + skipped / 8;
  auto* to = static_cast<char*>(out);
  const Index count = frame_samples();
  if (type_ == PixelType::boolean) {
    for (Index i = 0; i < count; ++i)
      to[i] = static_cast<char>(stored[(skipped + i) / 8] >> (skipped + i) % 8 & 1);
  } else if (is_subsampled(*this)) {
    constexpr std::array kPlaces{0, 2, 3, 1, 2, 3};
    for (Index i = 0; i < count; ++i) to[i] = from[i / 6 * 4 + kPlaces[i % 6]];
  } else if (samples_ > 1 && whole(kPlanar) == 1) {
    tiles::flatten(ImageView(from, type_, {samples_, count / samples_}).move_axis(0, 1), out);
  } else {
    std::memcpy(out, from, count * size_of(type_));
  }
}

void Frames::read(Index frame, void* out) const {
  const InputFile file(path());
  Decoded found{.bits = bits_, .is_ybr = text(kPhotometric).starts_with("YBR_FULL")};
  Index lowest = 0;
  if (header().is_encapsulated) {
    found = decode_frame(*this, compressed(file, frame), found, out);
  } else {
    read_native(file, frame, out);
    if (whole(kHighBit) < whole(kBitsAllocated)) lowest = std::max<Index>(0, whole(kHighBit) + 1 - bits_);
  }
  keep_bits(type_, found.bits, lowest, frame_samples(), out);
  if (found.is_ybr)
    turn_into_rgb({static_cast<std::uint8_t*>(out), static_cast<std::size_t>(frame_samples())});
}

}  // namespace voxtide::io::dicom
