#pragma once

#include <span>
#include <string>
#include <string_view>

#include "report/profile.hpp"

namespace tenure::tool {

/// One HTML document that charts the profiles and fetches nothing.
[[nodiscard]] std::string render_page(std::span<const Profile> profiles);

/// page.html with its style and scripts in place. The build generates the definition.
extern const std::string_view page_template;

}  // namespace tenure::tool
