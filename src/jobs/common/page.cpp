#include "jobs/common/page.hpp"

#include "io/file.hpp"

namespace voxtide {

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string fact_row(std::string_view name, std::string_view value, std::string_view help) {
  return fmt::format("<tr><th>{}<td>{}<td class=help>{}\n", name, escape_html(value), escape_html(help));
}

std::string html_page(std::string_view title, std::string_view style, std::string_view body) {
  constexpr std::string_view kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1, td { overflow-wrap: anywhere }
th, td { text-align: left; vertical-align: top; padding: .15rem 1.2rem .15rem 0 }
figcaption, .help { color: #666 }
figure { margin: 0 }
.scale { display: inline-block; width: 8rem; height: .8rem })";
  return fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport "
      "content=\"width=device-width\">\n"
      "<title>{0}</title>\n<style>{1}{2}</style>\n<h1>{0}</h1>\n{3}<p class=help>voxtide {4}</p>\n</html>\n",
      escape_html(title), kStyle, style, body, version());
}

std::string data_url(const ImageView& picture, const std::filesystem::path& scratch) {
  imwrite(scratch, picture);
  const io::InputFile file(scratch);
  std::vector<std::uint8_t> bytes(file.size() + 2);
  file.read_at(0, file.size(), bytes.data());
  std::filesystem::remove(scratch);

  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string url = "data:image/png;base64,";
  for (Index at = 0; at < file.size(); at += 3) {
    const int bits = bytes[at] << 16 | bytes[at + 1] << 8 | bytes[at + 2];
    for (int digit = 0; digit < 4; ++digit)
      url += at + digit <= file.size() ? kDigits[bits >> (18 - 6 * digit) & 63] : '=';
  }
  return url;
}

}  // namespace voxtide
