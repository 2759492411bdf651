#pragma once

#include <filesystem>
#include <optional>
#include <regex>
#include <span>
#include <string>
#include <vector>

namespace voxtide::batch {

/// What a file's name says. Whatever it does not say is empty, and numbers have no leading zeros.
struct NameParts {
  std::string plate;
  /// As in "A01".
  std::string well;
  std::string site;
  std::string time;
  std::string z;
  std::string channel;
  /// The name without its channel and plane, which the files of one field share.
  std::string rest;
};

/// A way to name the files of a plate: a regular expression with named groups.
class Scheme {
 public:
  /// A guess is one that the user did not give. Throws InvalidArgument.
  Scheme(std::string name, const std::string& pattern, bool is_guess = false);

  const std::string& name() const { return name_; }
  /// Whether it is matched against the whole path, rather than the file's name.
  bool reads_folders() const { return reads_folders_; }
  std::optional<NameParts> read(const std::filesystem::path& file) const;

 private:
  std::string name_;
  bool is_guess_;
  bool reads_folders_;
  /// The meaning of each group by its number, or nothing.
  std::vector<std::string_view> groups_{""};
  std::regex expression_;
};

/// Those of the instruments, and last a bare well.
std::span<const Scheme> known_schemes();

constexpr int kMostRows = 32;
constexpr int kMostColumns = 48;

/// Counted from 0.
struct WellPlace {
  int row;
  int column;
};

/// For the wells from A01 to AF48, in either letter case and with or without the zero.
std::optional<WellPlace> place_of(std::string_view well);
std::string row_name(int row);
std::string well_name(WellPlace place);

/// Orders "2" before "10", and "w2" before "w10".
bool is_before(std::string_view a, std::string_view b);

}  // namespace voxtide::batch
