#pragma once

#include <map>
#include <optional>

#include "io/file.hpp"

// The elements of a DICOM file (PS3.5, chapter 7). GDCM's parser is not used, because it aborts the process
// on damaged files and allocates whatever length they claim.
namespace voxtide::io {

/// Group and element, as in 0x0018'1110.
using DicomTag = std::uint32_t;

namespace dicom {

constexpr DicomTag kTransferSyntax = 0x0002'0010;
constexpr DicomTag kSamples = 0x0028'0002;
constexpr DicomTag kPhotometric = 0x0028'0004;
constexpr DicomTag kPlanar = 0x0028'0006;
constexpr DicomTag kRows = 0x0028'0010;
constexpr DicomTag kColumns = 0x0028'0011;
constexpr DicomTag kBitsAllocated = 0x0028'0100;
constexpr DicomTag kBitsStored = 0x0028'0101;
constexpr DicomTag kHighBit = 0x0028'0102;
constexpr DicomTag kIsSigned = 0x0028'0103;
constexpr DicomTag kSeries = 0x0020'000E;
constexpr DicomTag kInstanceNumber = 0x0020'0013;
constexpr DicomTag kPixelData = 0x7FE0'0010;
constexpr DicomTag kItem = 0xFFFE'E000;
constexpr DicomTag kEndOfSequence = 0xFFFE'E0DD;
constexpr std::uint32_t kUndefinedLength = 0xFFFF'FFFF;

struct Element;

/// Private elements are there, but empty.
using DataSet = std::map<DicomTag, Element>;

struct Element {
  std::string bytes;
  std::vector<DataSet> items;
};

struct Range {
  Index offset;
  Index bytes;
};

/// All that comes before the pixels, and where they are.
struct Header {
  DataSet set;
  std::string syntax;
  bool is_big_endian = false;

  /// Of integers, floats or doubles; 0 if there are no pixels.
  DicomTag pixel_tag = 0;
  /// They are stored as 16-bit words, whatever their own width.
  bool is_in_words = false;
  bool is_encapsulated = false;
  /// The fragments if they are encapsulated, and one range otherwise.
  std::vector<Range> pixels;

  /// The data set of a deflated file, to which the ranges then refer.
  std::string inflated;
};

/// Throws FileError if the file is truncated or damaged.
Header read_header(const InputFile& file);

}  // namespace dicom
}  // namespace voxtide::io
