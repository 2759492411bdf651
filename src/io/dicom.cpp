#include "io/dicom.hpp"

#include <dlfcn.h>
#include <gdcmImageReader.h>
#include <gdcmVersion.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <mutex>
#include <sstream>
#include <utility>

#include "io/formats.hpp"

namespace voxtide::io {
namespace {

constexpr DicomTag kSharedGroups = 0x5200'9229;
constexpr DicomTag kFrameGroups = 0x5200'9230;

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

  bool decode(std::istream& file, Index bytes, void* out) const {
    auto* made = static_cast<gdcm::ImageReader*>(operator new(sizeof(gdcm::ImageReader)));
    construct_(made);
    const std::unique_ptr<gdcm::Reader> reader(made);
    reader->SetStream(file);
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

const std::string* value_in(const dicom::DataSet* set, DicomTag tag) {
  if (set == nullptr) return nullptr;
  const auto element = set->find(tag);
  return element == set->end() || element->second.bytes.empty() ? nullptr : &element->second.bytes;
}

const dicom::DataSet* item_of(const dicom::DataSet& set, DicomTag sequence, Index item) {
  const auto element = set.find(sequence);
  return element == set.end() || item >= std::ssize(element->second.items) ? nullptr
                                                                           : &element->second.items[item];
}

// A functional group is a sequence of one item.
const std::string* value_in_groups(const dicom::DataSet* groups, DicomTag tag) {
  if (groups == nullptr) return nullptr;
  for (const auto& [name, group] : *groups) {
    if (const auto* value = value_in(group.items.empty() ? nullptr : group.items.data(), tag)) return value;
  }
  return nullptr;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kPadding(" \0", 2);
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  return text.substr(0, text.find_last_not_of(kPadding) + 1);
}

}  // namespace

bool is_dicom_file(const Path& path) {
  using namespace std::string_view_literals;
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return false;
  std::string start(134, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.ends_with("DICM\2\0"sv) || start.ends_with("DICM\b\0"sv)) return true;
  // Old files start with their first element: a group's length, the character set, the image's type or its
  // class. A length of 4 tells the first from an MRC map that is 8 pixels wide, unless that is 4 high.
  constexpr std::array kBareStarts{"\b\0\0\0\4\0\0\0"sv, "\b\0\0\0UL"sv, "\2\0\0\0UL"sv,
                                   "\b\0\5\0"sv,         "\b\0\b\0"sv,   "\b\0\x16\0"sv};
  return std::ranges::any_of(kBareStarts, [&](std::string_view bare) { return start.starts_with(bare); }) &&
         !is_mrc(RawFile(InputFile(path)));
}

DicomFile::DicomFile(Path path) : path_(std::move(path)), header_(dicom::read_header(InputFile(path_))) {}

std::string_view DicomFile::bytes(DicomTag tag, Index frame) const {
  const dicom::DataSet& set = header_.set;
  const std::string* value = value_in_groups(item_of(set, kFrameGroups, frame), tag);
  if (value == nullptr) value = value_in_groups(item_of(set, kSharedGroups, 0), tag);
  if (value == nullptr) value = value_in(&set, tag);
  return value == nullptr ? std::string_view() : *value;
}

template <class Number>
Number DicomFile::number_in(std::string_view bytes, std::size_t place) const {
  Number number{};
  if (place < bytes.size() / sizeof number)
    std::memcpy(&number, &bytes[place * sizeof number], sizeof number);
  if (header_.is_big_endian) reverse_bytes(&number, sizeof number, sizeof number);
  return number;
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
  const std::string_view value = bytes(tag, frame);
  if (value.size() == sizeof(float)) return number_in<float>(value);
  return value.size() == sizeof(double) ? std::optional(number_in<double>(value)) : std::nullopt;
}

Index DicomFile::whole(DicomTag tag, Index frame) const {
  const std::string_view value = bytes(tag, frame);
  return value.size() == 4 ? number_in<std::uint32_t>(value) : number_in<std::uint16_t>(value);
}

Index DicomFile::word(DicomTag tag, Index place) const {
  return number_in<std::uint16_t>(bytes(tag, 0), place);
}

std::vector<std::uint16_t> DicomFile::words_in(DicomTag sequence, DicomTag tag) const {
  const std::string* value = value_in(item_of(header_.set, sequence, 0), tag);
  std::vector<std::uint16_t> words(value == nullptr ? 0 : value->size() / 2);
  for (std::size_t k = 0; k < words.size(); ++k) words[k] = number_in<std::uint16_t>(*value, k);
  return words;
}

void decode_with_gdcm(const Path& path, const std::string& file, Index bytes, void* out) {
  static const Decoder decoder(path);
  // GDCM's codecs are not known to be safe on several threads.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  std::istringstream stream(file);
  if (!decoder.decode(stream, bytes, out)) fail(path, "has pixels that cannot be decoded");
}

}  // namespace voxtide::io
