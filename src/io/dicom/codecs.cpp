#include "io/dicom/codecs.hpp"

#include <algorithm>
#include <cstring>

namespace voxtide::io::dicom {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kRunLengths = "1.2.840.10008.1.2.5";
constexpr std::string_view kJpegFamily = "1.2.840.10008.1.2.4.";
constexpr std::string_view kJpeg2000Start = "\xFF\x4F\xFF\x51";
constexpr Index kLargestFrame = Index{1} << 30;

Index frame_bytes(const Frames& file) {
  return file.shape()[1] * file.shape()[2] * file.samples() * size_of(file.type());
}

[[noreturn]] void fail_to_decode(const Frames& file) { fail(file.path(), "has damaged compressed pixels"); }

// PS3.5, annex G: a table of segments, each of which is PackBits of one byte of every pixel, highest first.
void decode_run_lengths(const Frames& file, std::string_view bytes, char* out) {
  const Index width = size_of(file.type());
  const Index segments = file.samples() * width;
  const Index pixels = frame_bytes(file) / segments;
  std::array<std::uint32_t, 16> table{};
  std::memcpy(table.data(), bytes.data(), std::min(bytes.size(), sizeof table));
  if (table[0] != segments || segments >= std::ssize(table)) fail_to_decode(file);
  for (Index k = 0; k < segments; ++k) {
    const std::size_t end = k + 1 < segments ? table[k + 2] : bytes.size();
    if (table[k + 1] > end || end > bytes.size()) fail_to_decode(file);
    std::string_view rest = bytes.substr(table[k + 1], end - table[k + 1]);
    char* target = out + k / width * width + (width - 1 - k % width);
    for (Index done = 0; done < pixels;) {
      const int code =
          rest.empty() ? 0 : static_cast<std::int8_t>(rest[0]);  // NOLINT(bugprone-signed-char-misuse)
      const Index taken = code == INT8_MIN ? 0 : code < 0 ? 1 : code + 1;
      if (taken >= std::ssize(rest)) fail_to_decode(file);
      const Index count = taken == 0 ? 0 : std::min<Index>(std::abs(code) + 1, pixels - done);
      for (Index i = 0; i < count; ++i) target[done++ * segments] = rest[code < 0 ? 1 : 1 + i];
      rest.remove_prefix(1 + taken);
    }
  }
}

// What a codestream says of itself.
struct Picture {
  Index rows;
  Index columns;
  Index samples;
  Index bits;
  bool is_signed = false;
  bool is_jpeg_2000 = false;
  bool is_jpeg_ls = false;

  Index width() const { return bits <= 8 ? 1 : bits <= 16 ? 2 : 4; }
};

Picture picture_in(const Frames& file, std::string_view bytes) {
  const auto number = [&](std::size_t place, std::size_t width) {
    if (place + width > bytes.size()) fail_to_decode(file);
    Index value = 0;
    for (const unsigned char byte : bytes.substr(place, width)) value = value << 8 | byte;
    return value;
  };
  if (!bytes.starts_with("\xFF\xD8")) {
    // Some writers put the boxes of a .jp2 file around it.
    const std::size_t start = bytes.find(kJpeg2000Start);
    if (start == std::string_view::npos) fail_to_decode(file);
    const Index depth = number(start + 42, 1);
    return {number(start + 12, 4) - number(start + 20, 4),
            number(start + 8, 4) - number(start + 16, 4),
            number(start + 40, 2),
            depth % 128 + 1,
            depth >= 128,
            true};
  }
  // GDCM aborts on whatever libjpeg warns of before the first scan: stray bytes, an unknown version of JFIF,
  // and an unknown transform of Adobe's.
  std::optional<Picture> picture;
  for (std::size_t place = 2;; place += 2 + number(place + 2, 2)) {
    while (number(place, 2) == 0xFFFF) ++place;
    const Index marker = number(place, 2);
    if (marker == 0xFFDA && picture) return *picture;
    if (marker < 0xFFC0 || (marker >= 0xFFD0 && marker <= 0xFFDA) || number(place + 2, 2) < 2)
      fail_to_decode(file);
    const std::string_view content = bytes.substr(place + 4, number(place + 2, 2) - 2);
    if ((marker == 0xFFE0 && content.starts_with("JFIF") && number(place + 9, 1) != 1) ||
        (marker == 0xFFEE && content.starts_with("Adobe") && content.size() >= 12 &&
         number(place + 15, 1) > 1)) {
      fail_to_decode(file);
    }
    if (marker > 0xFFC3 && marker != 0xFFF7) continue;
    picture = {
        number(place + 5, 2), number(place + 7, 2), number(place + 9, 1), number(place + 4, 1), false, false,
        marker == 0xFFF7};
  }
}

std::string little_endian(Index value, int width) {
  std::string bytes;
  for (int k = 0; k < width; ++k) bytes += static_cast<char>(value >> 8 * k);
  return bytes;
}

std::string tag_bytes(DicomTag tag) { return little_endian(tag >> 16, 2) + little_endian(tag, 2); }

std::string element(DicomTag tag, const char* type, std::string value) {
  if (value.size() % 2 != 0) value += type == "UI"sv ? '\0' : ' ';
  return tag_bytes(tag) + type + little_endian(std::ssize(value), 2) + value;
}

// GDCM aborts on many a flaw in a header, so it gets a file of one frame and nothing else.
std::string file_around(const Frames& file, const Picture& picture, std::string frame) {
  const std::string secondary_capture = "1.2.840.10008.5.1.4.1.1.7";
  const std::string meta =
      element(0x0002'0002, "UI", secondary_capture) + element(kTransferSyntax, "UI", file.header().syntax);
  const auto word = [](DicomTag tag, Index value) { return element(tag, "US", little_endian(value, 2)); };
  const auto item = [](DicomTag tag, Index length) { return tag_bytes(tag) + little_endian(length, 4); };
  const bool is_ybr = file.text(kPhotometric).starts_with("YBR_FULL") && !picture.is_jpeg_2000;
  // GDCM picks its JPEG decoder by the bits that are allotted, and prints a complaint if that is the wrong
  // one.
  const bool is_of_12_bits =
      !picture.is_jpeg_2000 && !picture.is_jpeg_ls && picture.bits > 8 && picture.bits <= 12;
  if (frame.size() % 2 != 0) frame += '\0';
  return std::string(128, '\0') + "DICM" + element(0x0002'0000, "UL", little_endian(std::ssize(meta), 4)) +
         meta + element(0x0008'0016, "UI", secondary_capture) + word(kSamples, picture.samples) +
         element(kPhotometric, "CS",
                 picture.samples == 1 ? "MONOCHROME2"
                 : is_ybr             ? "YBR_FULL"
                                      : "RGB") +
         (picture.samples == 1 ? "" : word(kPlanar, 0)) + word(kRows, picture.rows) +
         word(kColumns, picture.columns) + word(kBitsAllocated, is_of_12_bits ? 12 : 8 * picture.width()) +
         word(kBitsStored, picture.bits) + word(kHighBit, picture.bits - 1) +
         word(kIsSigned, picture.is_signed) + tag_bytes(kPixelData) + "OB" + little_endian(0, 2) +
         little_endian(kUndefinedLength, 4) + item(kItem, 0) + item(kItem, std::ssize(frame)) + frame +
         item(kEndOfSequence, 0);
}

}  // namespace

void require_decodable(const Frames& file, const InputFile& input) {
  constexpr std::array kKnown{"50"sv, "51"sv, "57"sv, "70"sv, "80"sv, "81"sv, "90"sv, "91"sv};
  const std::string_view syntax = file.header().syntax;
  if (syntax != kRunLengths && !(syntax.starts_with(kJpegFamily) &&
                                 std::ranges::count(kKnown, syntax.substr(kJpegFamily.size())) > 0)) {
    fail(file.path(),
         "has the transfer syntax '{}', and of the compressed ones only RLE, JPEG, JPEG-LS and JPEG 2000 are "
         "read",
         syntax);
  }
  if (frame_bytes(file) > kLargestFrame)
    fail(file.path(), "claims compressed frames of more than 1 GiB each");
  input.require_room(static_cast<double>(file.shape()[0] * frame_bytes(file)),
                     syntax == kRunLengths ? 64 : 1 << 20);
}

bool starts_codestream(std::string_view bytes) {
  return bytes.starts_with("\xFF\xD8\xFF") || bytes == kJpeg2000Start;
}

void check_frame(const Frames& file, std::string_view bytes) {
  if (file.header().syntax == kRunLengths) return;
  const Picture picture = picture_in(file, bytes);
  if (picture.rows != file.shape()[1] || picture.columns != file.shape()[2] ||
      picture.samples != file.samples() || picture.bits < 1 || picture.width() > size_of(file.type())) {
    fail(file.path(),
         "is damaged: a frame is {} x {} x {} of {} bits, but the header says {} x {} x {} of {}",
         picture.rows, picture.columns, picture.samples, picture.bits, file.shape()[1], file.shape()[2],
         file.samples(), file.bits());
  }
}

Decoded decode_frame(const Frames& file, std::string bytes, Decoded stated, void* out) {
  check_frame(file, bytes);
  if (file.header().syntax == kRunLengths) {
    decode_run_lengths(file, bytes, static_cast<char*>(out));
    return stated;
  }
  const Picture picture = picture_in(file, bytes);
  const Index width = size_of(file.type());
  const Index count = frame_bytes(file) / width;
  decode_with_gdcm(file.path(), file_around(file, picture, std::move(bytes)), count * picture.width(), out);
  // A codestream may have fewer bytes in a sample than its file allots.
  for (Index i = count - 1; picture.width() < width && i >= 0; --i) {
    std::uint64_t value = 0;
    std::memcpy(&value, static_cast<char*>(out) + i * picture.width(), picture.width());
    std::memcpy(static_cast<char*>(out) + i * width, &value, width);
  }
  // JPEG 2000 knows of signs, and its losses may exceed the stated bits. The others hold mere bit patterns.
  if (picture.is_jpeg_2000) return {picture.bits, stated.is_ybr};
  return {std::min(picture.bits, stated.bits), stated.is_ybr};
}

}  // namespace voxtide::io::dicom
