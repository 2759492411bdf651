#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "voxtide/image.hpp"

namespace voxtide {

/// Text that HTML shows as it is, also within an attribute.
std::string escape_html(std::string_view text);

/// A row of a table of facts.
std::string fact_row(std::string_view name, std::string_view value, std::string_view help = "");

/// A whole page. `style` adds to the rules that all reports share.
std::string html_page(std::string_view title, std::string_view style, std::string_view body);

/// A picture as a PNG within a URL, for a page that stands alone. It passes through the file `scratch`.
std::string data_url(const ImageView& picture, const std::filesystem::path& scratch);

}  // namespace voxtide
