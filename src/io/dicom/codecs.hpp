#pragma once

#include "io/dicom/frames.hpp"

// Compressed frames: run lengths, JPEG, JPEG-LS and JPEG 2000.
namespace voxtide::io::dicom {

/// Throws FileError unless the file's transfer syntax is one of those, and it could hold its frames.
void require_decodable(const Frames& file, const InputFile& input);

/// Whether a fragment with these first four bytes starts a frame.
bool starts_codestream(std::string_view bytes);

/// Throws FileError unless a frame agrees with its file's header, as far as its own header tells.
void check_frame(const Frames& file, std::string_view bytes);

/// What is left to do with a frame's samples.
struct Decoded {
  Index bits;
  bool is_ybr;
};

/// `stated` is what the file's header says.
Decoded decode_frame(const Frames& file, std::string bytes, Decoded stated, void* out);

}  // namespace voxtide::io::dicom
