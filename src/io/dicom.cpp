#include "io/dicom.hpp"

#include <dlfcn.h>
#include <gdcmImageReader.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmVersion.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

namespace voxtide::io {
namespace {

constexpr DicomTag kSamples = 0x0028'0002;
constexpr DicomTag kFrames = 0x0028'0008;
constexpr DicomTag kRows = 0x0028'0010;
constexpr DicomTag kColumns = 0x0028'0011;
constexpr DicomTag kBitsAllocated = 0x0028'0100;
constexpr DicomTag kIsSigned = 0x0028'0103;
constexpr DicomTag kSharedGroups = 0x5200'9229;
constexpr DicomTag kFrameGroups = 0x5200'9230;
constexpr DicomTag kPixelData = 0x7FE0'0010;

// Loading the part of GDCM that decodes pixels takes 40 ms, more than a whole command may take to start. So
// only its parser is linked, and these are bound on first use, by their names in the Itanium C++ ABI.
class Decoder {
 public:
  explicit Decoder(const Path& path) {
#ifdef VOXTIDE_DECODER
    const std::string name = VOXTIDE_DECODER;
#else
    const std::string name = fmt::format("libgdcmMSFF.so.{}.{}", GDCM_MAJOR_VERSION, GDCM_MINOR_VERSION);
#endif
    void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
      fail(path, "cannot be decoded without GDCM's {}; install it ({})", name, dlerror());
    const auto bind = [&]<class Function>(Function& function, const char* symbol) {
      function = reinterpret_cast<Function>(dlsym(library, symbol));
      if (function == nullptr)
        fail(path, "cannot be decoded: {} lacks {}; rebuild voxtide with this GDCM", name, symbol);
    };
    bind(construct_, "_ZN4gdcm11ImageReaderC1Ev");
    bind(image_of_, "_ZN4gdcm11ImageReader8GetImageEv");
    bind(length_of_, "_ZNK4gdcm6Bitmap15GetBufferLengthEv");
    bind(decode_, "_ZNK4gdcm6Bitmap9GetBufferEPc");
  }

  bool decode(const Path& path, Index bytes, void* out) const {
    auto* made = static_cast<gdcm::ImageReader*>(operator new(sizeof(gdcm::ImageReader)));
    construct_(made);
    const std::unique_ptr<gdcm::Reader> reader(made);
    reader->SetFileName(path.c_str());
    if (!reader->Read()) return false;
    const gdcm::Bitmap* image = image_of_(made);
    return std::cmp_equal(length_of_(image), bytes) && decode_(image, static_cast<char*>(out));
  }

 private:
  void (*construct_)(gdcm::ImageReader*);
  gdcm::Image* (*image_of_)(gdcm::ImageReader*);
  unsigned long (*length_of_)(const gdcm::Bitmap*);
  bool (*decode_)(const gdcm::Bitmap*, char*);
};

std::optional<std::string> value_in(const gdcm::DataSet& set, DicomTag tag) {
  if (!set.FindDataElement(gdcm::Tag(tag))) return std::nullopt;
  const gdcm::ByteValue* value = set.GetDataElement(gdcm::Tag(tag)).GetByteValue();
  if (value == nullptr) return std::nullopt;
  return std::string(value->GetPointer(), value->GetLength());
}

// A functional group is a sequence of one item.
std::optional<std::string> value_in_groups(const gdcm::DataSet& file, DicomTag groups, Index item,
                                           DicomTag tag) {
  if (!file.FindDataElement(gdcm::Tag(groups))) return std::nullopt;
  const auto items = file.GetDataElement(gdcm::Tag(groups)).GetValueAsSQ();
  if (items.GetPointer() == nullptr || std::cmp_less_equal(items->GetNumberOfItems(), item))
    return std::nullopt;
  for (const gdcm::DataElement& group : items->GetItem(item + 1).GetNestedDataSet().GetDES()) {
    if (group.GetTag().IsPrivate()) continue;
    const auto inner = group.GetValueAsSQ();
    if (inner.GetPointer() == nullptr || inner->GetNumberOfItems() == 0) continue;
    if (auto value = value_in(inner->GetItem(1).GetNestedDataSet(), tag)) return value;
  }
  return std::nullopt;
}

template <class Number>
Number number_in(const std::string& bytes) {
  Number number{};
  if (bytes.size() == sizeof number) std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kPadding(" \0", 2);
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  return text.substr(0, text.find_last_not_of(kPadding) + 1);
}

// Compressed pixels are a list of items. GDCM aborts on one that is cut short, or makes up the rest.
void require_fragments(const InputFile& file, Index start) {
  constexpr std::uint32_t kItem = 0xE000'FFFE;
  constexpr std::uint32_t kEndOfItems = 0xE0DD'FFFE;
  struct {
    std::uint32_t tag, length;
  } item{};
  for (Index place = start; item.tag != kEndOfItems; place += Index{sizeof item} + item.length) {
    file.read_at(place, sizeof item, &item);
    if (item.tag != kItem && item.tag != kEndOfItems) fail(file.path(), "has damaged compressed pixels");
  }
}

}  // namespace

bool is_dicom_file(const Path& path) {
  constexpr int kPreamble = 128;
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return false;
  std::string mark(4, ' ');
  std::ifstream(path, std::ios::binary).seekg(kPreamble).read(mark.data(), std::ssize(mark));
  return mark == "DICM";
}

DicomFile::DicomFile(Path path) : path_(std::move(path)), reader_(std::make_shared<gdcm::Reader>()) {
  const InputFile file(path_);
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  // GDCM aborts at some short reads, unless the stream throws first.
  std::ifstream stream(path_, std::ios::binary);
  stream.exceptions(std::ios::failbit);
  reader_->SetStream(stream);
  if (!reader_->ReadUpToTag(gdcm::Tag(kPixelData), {gdcm::Tag(kPixelData)}))
    fail(path_, "is a DICOM file that is truncated, is damaged or has no image");
  const auto word = [&](DicomTag tag) { return Index{number_in<std::uint16_t>(bytes(tag, 0))}; };
  const std::vector<double> frames = decimals(kFrames);
  shape_ = {frames.empty() ? 1 : std::lround(std::clamp(frames[0], 0.0, 1e6)), word(kRows), word(kColumns)};
  const Index bits = word(kBitsAllocated);
  if (std::ranges::min(shape_) == 0) fail(path_, "is a DICOM file without an image");
  if (word(kSamples) != 1 || (bits != 8 && bits != 16))
    fail(path_, "has {} samples of {} bits in a pixel, and only grey of 8 or 16 bits is read", word(kSamples),
         bits);
  using enum PixelType;
  type_ = word(kIsSigned) != 0 ? (bits == 8 ? int8 : int16) : (bits == 8 ? uint8 : uint16);
  const gdcm::TransferSyntax& syntax = reader_->GetFile().GetHeader().GetDataSetTransferSyntax();
  const Index start = stream.tellg();
  if (syntax.IsEncapsulated()) {
    require_fragments(file, start);
  } else if (!syntax.IsEncoded() &&
             start + shape_[0] * shape_[1] * shape_[2] * size_of(type_) > file.size()) {
    fail(path_, "is truncated");
  }
}

bool DicomFile::has(DicomTag tag) const {
  return reader_->GetFile().GetDataSet().FindDataElement(gdcm::Tag(tag));
}

std::string DicomFile::bytes(DicomTag tag, Index frame) const {
  const gdcm::DataSet& set = reader_->GetFile().GetDataSet();
  if (auto value = value_in_groups(set, kFrameGroups, frame, tag)) return *value;
  if (auto value = value_in_groups(set, kSharedGroups, 0, tag)) return *value;
  return value_in(set, tag).value_or("");
}

std::string DicomFile::text(DicomTag tag, Index frame) const {
  return std::string(trimmed(bytes(tag, frame)));
}

std::vector<double> DicomFile::decimals(DicomTag tag, Index frame) const {
  std::vector<double> values;
  std::istringstream list(text(tag, frame));
  for (std::string item; std::getline(list, item, '\\');) {
    std::string_view digits = trimmed(item);
    if (digits.starts_with('+')) digits.remove_prefix(1);
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), values.emplace_back());
    if (error != std::errc() || end != digits.end() || !std::isfinite(values.back()))
      fail(path_, "has '{}' in ({:04X},{:04X}), which is not a number", item, tag >> 16, tag & 0xFFFF);
  }
  return values;
}

std::optional<double> DicomFile::real(DicomTag tag, Index frame) const {
  const std::string value = bytes(tag, frame);
  if (value.size() == sizeof(float)) return number_in<float>(value);
  return value.size() == sizeof(double) ? std::optional(number_in<double>(value)) : std::nullopt;
}

void DicomFile::read(void* out) const {
  static const Decoder decoder(path_);
  if (!decoder.decode(path_, shape_[0] * shape_[1] * shape_[2] * size_of(type_), out))
    fail(path_, "has pixels that cannot be decoded");
}

}  // namespace voxtide::io
